import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Loaded } from "../data/use-load.ts";
import { replaceView, useView } from "../data/view.ts";
import { Button } from "./button.tsx";
import { counted, plural } from "./format.ts";
import { Icon } from "./icon.tsx";
import { Empty, FailureNotice, WhenLoaded } from "./states.tsx";
import { moveBetweenRows, Table, type TableProps } from "./table.tsx";

export interface ListingProps<Row> extends Omit<TableProps<Row>, "rows" | "label"> {
  /** In the singular. */
  noun: string;
  loaded: Loaded<Row[]>;
  textOf(row: Row): (string | undefined)[];
  /** A search finds a state only by the start of a word, so that "active" does not find the inactive. */
  stateOf?(row: Row): string;
  /** The name under which the view keeps the search. */
  searchName?: string;
  empty: ComponentChildren;
}

/** A search, a table and a total, with what to show while there is nothing to list. */
export function Listing<Row>(props: ListingProps<Row>): VNode {
  const { noun, loaded, searchName = "q", empty, columns, keyOf, linkOf } = props;
  const search = useView()[searchName] ?? "";
  const setSearch = (text: string): void => replaceView({ [searchName]: text });
  const list = (all: Row[]): ComponentChildren => {
    if (all.length === 0) return empty;
    const rows = matching(all, search, props);
    return (
      <>
        <div class="toolbar">
          <Search label={`Search ${plural(noun)}`} value={search} onChange={setSearch} />
        </div>
        {rows.length > 0 ? (
          <Table key={search} label={plural(noun)} rows={rows} {...{ columns, keyOf, linkOf }} />
        ) : (
          <Empty icon="search" title={`No ${noun} matches “${search}”`}>
            <Button onClick={() => setSearch("")}>Clear search</Button>
          </Empty>
        )}
        <p class="total" role="status">
          {rows.length < all.length && `${rows.length.toLocaleString()} of `}
          {counted(all.length, noun)}
        </p>
      </>
    );
  };
  return (
    <div class="listing">
      {loaded.value && loaded.failure && <FailureNotice failure={loaded.failure} />}
      <WhenLoaded loaded={loaded}>{list}</WhenLoaded>
    </div>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** A "/" typed anywhere but in a field moves the focus here. */
function Search({ label, value, onChange }: SearchProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const jump = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).matches("input, textarea, select")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", jump);
    return () => removeEventListener("keydown", jump);
  }, []);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onKeyDown={moveBetweenRows}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  );
}

/** The rows whose text holds every word of the search. */
function matching<Row>(rows: Row[], search: string, { textOf, stateOf }: ListingProps<Row>): Row[] {
  const words = search.toLowerCase().match(/\S+/g);
  if (!words) return rows;
  return rows.filter((row) => {
    const text = textOf(row).join(" ").toLowerCase();
    const state = ` ${stateOf?.(row).toLowerCase() ?? ""}`;
    return words.every((word) => text.includes(word) || state.includes(` ${word}`));
  });
}
