import type { ComponentChildren, VNode } from "preact";
import type { Loaded } from "../data/use-load.ts";
import { adjust, useView } from "../data/view.ts";
import { Button } from "./button.tsx";
import { counted } from "./format.ts";
import { matching, Search } from "./search.tsx";
import { Empty, FailureNotice, WhenLoaded } from "./states.tsx";
import { Table, type TableProps } from "./table.tsx";

export interface ListingProps<Row> extends Omit<TableProps<Row>, "rows" | "label"> {
  /** In the singular. */
  noun: string;
  loaded: Loaded<Row[]>;
  textOf(row: Row): (string | undefined)[];
  /** The name under which the view keeps the search. */
  searchName?: string;
  empty: ComponentChildren;
}

/** A search, a table and a total, with what to show while there is nothing to list. */
export function Listing<Row>({ noun, loaded, textOf, searchName = "q", empty, ...table }: ListingProps<Row>): VNode {
  const search = useView()[searchName] ?? "";
  const setSearch = (text: string): void => adjust({ [searchName]: text });
  const list = (all: Row[]): ComponentChildren => {
    if (all.length === 0) return empty;
    const rows = matching(all, search, textOf);
    return (
      <>
        <div class="toolbar">
          <Search label={`Search ${noun}s`} value={search} onChange={setSearch} />
        </div>
        {rows.length > 0 ? (
          <Table key={search} label={`${noun}s`} rows={rows} {...table} />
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
