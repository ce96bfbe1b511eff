/** The known names that a mistyped one probably meant, nearest first. */
export function similarNames(typed: string, known: Iterable<string>): string[] {
  const wanted = typed.toLowerCase();
  const tolerance = Math.min(3, Math.ceil(wanted.length / 3));
  return [...known]
    .map((name) => ({ name, distance: editDistance(wanted.slice(0, 100), name.toLowerCase()) }))
    .filter(({ name, distance }) => distance <= tolerance || (wanted.length > 2 && name.toLowerCase().includes(wanted)))
    .sort((a, b) => a.distance - b.distance)
    .map(({ name }) => name);
}

/** A sentence that suggests the nearest name, with a space before it; empty when nothing is near. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const [nearest] = similarNames(typed, known);
  return nearest === undefined ? "" : ` Did you mean '${nearest}'?`;
}

/** Swapping two adjacent letters counts as one edit. */
function editDistance(a: string, b: string): number {
  let beforePrevious: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const replace = (previous[column - 1] ?? 0) + (a[row - 1] === b[column - 1] ? 0 : 1);
      const swapped = row > 1 && column > 1 && a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1];
      const swap = swapped ? (beforePrevious[column - 2] ?? 0) + 1 : replace;
      current.push(Math.min(replace, swap, (previous[column] ?? 0) + 1, (current[column - 1] ?? 0) + 1));
    }
    [beforePrevious, previous] = [previous, current];
  }
  return previous[b.length] ?? 0;
}
