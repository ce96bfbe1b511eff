interface DiffLine {
  change: "same" | "added" | "removed";
  text: string;
}

/** Past this many pairs of lines, the part that differs is shown as replaced whole. */
const maxComparisons = 4_000_000;

/** The fewest lines to remove and add that turn one text into the other. */
export function diffLines(before: string[], after: string[]): DiffLine[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...marked("same", before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...marked("same", before.slice(before.length - tail)),
  ];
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

function align(before: string[], after: string[]): DiffLine[] {
  if (before.length * after.length > maxComparisons) return [...marked("removed", before), ...marked("added", after)];
  // The length of the longest common subsequence of what follows each pair of positions.
  const width = after.length + 1;
  const lengths = new Uint16Array((before.length + 1) * width);
  const common = (b: number, a: number): number => lengths[b * width + a] ?? 0;
  for (let b = before.length - 1; b >= 0; b--) {
    for (let a = after.length - 1; a >= 0; a--) {
      lengths[b * width + a] =
        before[b] === after[a] ? common(b + 1, a + 1) + 1 : Math.max(common(b + 1, a), common(b, a + 1));
    }
  }
  const lines: DiffLine[] = [];
  for (let b = 0, a = 0; b < before.length || a < after.length; ) {
    const isRemoved = a === after.length || (b < before.length && common(b + 1, a) >= common(b, a + 1));
    const change = before[b] === after[a] ? "same" : isRemoved ? "removed" : "added";
    lines.push({ change, text: (change === "added" ? after[a] : before[b]) ?? "" });
    if (change !== "added") b++;
    if (change !== "removed") a++;
  }
  return lines;
}

function marked(change: DiffLine["change"], lines: string[]): DiffLine[] {
  return lines.map((text) => ({ change, text }));
}
