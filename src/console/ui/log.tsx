import type { VNode } from "preact";
import { replaceView, useView } from "../data/view.ts";
import { type Option, Options } from "../forms/inputs.tsx";
import { Button } from "./button.tsx";
import { capitalized, counted } from "./format.ts";

// What the call log and the audit log share. Their filters live in the view.

export const firstRows = 200;

/** Part of a name is enough. */
export function NameFilter({ name, suggestions }: { name: string; suggestions?: string[] }): VNode {
  const list = suggestions && `${name}-names`;
  return (
    <span>
      <input
        type="search"
        aria-label={capitalized(name)}
        placeholder={`Any ${name}`}
        list={list}
        value={useView()[name] ?? ""}
        onInput={({ currentTarget }) => replaceView({ [name]: currentTarget.value })}
      />
      {suggestions && (
        <datalist id={list}>
          {[...new Set(suggestions)].map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
    </span>
  );
}

export function ChoiceFilter({ name, label, options }: { name: string; label: string; options: Option[] }): VNode {
  return (
    <select aria-label={label} onChange={({ currentTarget }) => replaceView({ [name]: currentTarget.value })}>
      <Options options={options} selected={useView()[name] ?? ""} />
    </select>
  );
}

interface LogFooterProps {
  count: number;
  noun: string;
  hasMore: boolean;
  /** The hub gave fewer rows than were asked for, so asking for more would not help. */
  isCapped: boolean;
  onLimit(limit: number): void;
}

/** Says how many of a log's newest rows are shown, and offers more. */
export function LogFooter({ count, noun, hasMore, isCapped, onLimit }: LogFooterProps): VNode {
  return (
    <p class="total" role="status">
      {hasMore && "The latest "}
      {counted(count, noun)}
      {hasMore && isCapped && ". Filter to find older ones."}
      {hasMore && !isCapped && (
        <Button kind="quiet" onClick={() => onLimit(4 * count)}>
          Show more
        </Button>
      )}
    </p>
  );
}
