import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** A CSS length. Columns with none share what is left. */
  width?: string;
  /** `minor` is left out on a narrow screen; `actions` has a title only for screen readers. */
  kind?: "minor" | "minor number" | "actions";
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
const rowHeight = 48;
const spareRows = 12;

/** Draws only the rows that are near the screen, so that thousands cost no more than dozens. */
export function Table<Row>({ label, rows, columns, keyOf, linkOf }: TableProps<Row>): VNode {
  const [topRow, setTopRow] = useState(0);
  const [screenRows, setScreenRows] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setScreenRows(Math.ceil(innerHeight / rowHeight));
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);

  const first = Math.max(0, Math.min(topRow, rows.length - screenRows) - spareRows);
  const shown = rows.slice(first, first + screenRows + 2 * spareRows);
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
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / rowHeight))}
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
        <tbody style={gaps}>
          {shown.map((row, index) => (
            <tr key={keyOf(row, first + index)} aria-rowindex={first + index + 2}>
              {columns.map(({ title, kind, cell }, position) => (
                <td key={title} class={kind}>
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

function moveBetweenRows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("tr");
  const neighbour = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const link = neighbour?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus();
}
