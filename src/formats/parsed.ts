export const maxNesting = 256;

/** What a user wrote, in which a number that would not print as it was written stays raw. */
export interface Parsed {
  value: unknown;
  /** Where a dotted path is written or, for a missing field, the nearest thing that holds it. */
  positionOf(field: string): string;
}

/** Follows a file's name in a message. Both count from 1. */
export function at(line: number, column: number): string {
  return `, line ${line}, column ${column}`;
}
