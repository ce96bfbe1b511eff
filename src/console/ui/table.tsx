import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** A CSS length. Columns with none share what is left. */
  width?: string;
  /**
   * Cells wrap, but a `minor` one is cut to a line, and left out on a narrow screen. A phone shows no header, so there a
   * `titled` cell starts with its title. `actions` has a title only for screen readers.
   */
  kind?: "titled" | "minor" | "minor number" | "actions";
}

export interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  keyOf(row: Row, index: number): string | number;
  /** Makes the whole row a link. */
  linkOf?(row: Row): string;
}

/** As in table.css. */
const minRowHeight = 48;
const spareRows = 12;
/** Rows that wrap differ in height, which makes a partly drawn list scroll unevenly. So a short one is drawn whole. */
const maxDrawnWhole = 250;

/** Draws only the rows that are near the screen, so that thousands cost no more than dozens. */
export function Table<Row>({ label, rows, columns, keyOf, linkOf }: TableProps<Row>): VNode {
  const body = useRef<HTMLTableSectionElement>(null);
  const [topRow, setTopRow] = useState(0);
  const [{ rowHeight, screenRows }, setSizes] = useState({ rowHeight: minRowHeight, screenRows: 0 });
  useLayoutEffect(() => {
    const measure = (): void => {
      const heights = [...(body.current?.rows ?? [])].map((row) => row.offsetHeight);
      const lowest = Math.max(minRowHeight, Math.min(innerHeight, ...heights));
      setSizes({ rowHeight: lowest, screenRows: Math.ceil(innerHeight / lowest) });
    };
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);

  const isWhole = rows.length <= maxDrawnWhole;
  const first = isWhole ? 0 : Math.max(0, Math.min(topRow, rows.length - screenRows) - spareRows);
  const shown = isWhole ? rows : rows.slice(first, first + screenRows + 2 * spareRows);
  const gaps = {
    "--above": `${first * rowHeight}px`,
    "--below": `${(rows.length - first - shown.length) * rowHeight}px`,
  };
  return (
    <section
      class="scroller"
      aria-label={`${label} list`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget }) => isWhole || setTopRow(Math.floor(currentTarget.scrollTop / rowHeight))}
      onKeyDown={moveBetweenRows}
    >
      <table aria-label={label} aria-rowcount={rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ title, width, kind }) => (
              <th key={title} class={kind} style={{ width }}>
                <span>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body} style={gaps}>
          {shown.map((row, index) => (
            <tr key={keyOf(row, first + index)} aria-rowindex={first + index + 2} tabIndex={-1}>
              {columns.map(({ title, kind, cell }, position) => (
                <td key={title} class={kind} data-title={title}>
                  {position === 0 && linkOf ? (
                    <a class="row-link" href={linkOf(row)}>
                      {cell(row)}
                    </a>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** The arrow keys lead through a listing's search and rows. */
export function moveBetweenRows(event: KeyboardEvent): void {
  const from = event.target as Element;
  // A row may hold a dialog, whose keys are its own.
  if (from.closest("tr dialog")) return;
  const [row, listing] = [from.closest("tr"), from.closest(".listing")];
  const next = {
    ArrowDown: row ? row.nextElementSibling : listing?.querySelector("tbody tr"),
    ArrowUp: row && (row.previousElementSibling ?? listing?.querySelector(".search input")),
  }[event.key] as HTMLElement | null | undefined;
  if (!next) return;
  event.preventDefault();
  (next.querySelector<HTMLElement>(".row-link") ?? next).focus();
}
