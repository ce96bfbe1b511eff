import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface SearchProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** A "/" typed anywhere but in a field moves the focus here. */
export function Search({ label, value, onChange }: SearchProps): VNode {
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
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  );
}

/** The rows whose text holds every word of the search. */
export function matching<Row>(rows: Row[], search: string, textOf: (row: Row) => (string | undefined)[]): Row[] {
  const words = search.toLowerCase().match(/\S+/g);
  if (!words) return rows;
  return rows.filter((row) => {
    const text = textOf(row).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
