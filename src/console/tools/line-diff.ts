import { diffArrays } from "diff";

interface DiffLine {
  change: "same" | "added" | "removed";
  text: string;
}

/** The comparison blocks the page. If it takes longer than this, the text is shown as replaced whole. */
const timeoutMs = 200;

/** The fewest lines to remove and add that turn one text into the other. */
export function diffLines(before: string[], after: string[]): DiffLine[] {
  const runs = diffArrays(before, after, { timeout: timeoutMs });
  if (!runs) return [...marked("removed", before), ...marked("added", after)];
  return runs.flatMap(({ added, removed, value }) => marked(added ? "added" : removed ? "removed" : "same", value));
}

const contextLines = 3;

/** Keeps the lines near a change. A longer run of unchanged ones becomes its length. */
export function folded(lines: DiffLine[]): (DiffLine | number)[] {
  const shown: (DiffLine | number)[] = [];
  for (const [index, line] of lines.entries()) {
    const near = lines.slice(Math.max(0, index - contextLines), index + contextLines + 1);
    const last = shown.at(-1);
    if (near.some(({ change }) => change !== "same")) shown.push(line);
    else if (typeof last === "number") shown[shown.length - 1] = last + 1;
    else shown.push(1);
  }
  return shown;
}

function marked(change: DiffLine["change"], lines: string[]): DiffLine[] {
  return lines.map((text) => ({ change, text }));
}
