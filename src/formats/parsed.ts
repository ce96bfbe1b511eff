export const maxNesting = 256;

/** Parsed JSON or YAML. A number that would not print as it was written stays raw. */
export interface Parsed {
  value: unknown;
  /** The position of a dotted path or, if that field is missing, of its nearest parent. */
  positionOf(field: string): string;
}

/** The text that follows a file's name in a message. Line and column count from 1. */
export function positionText(line: number, column: number): string {
  return `, line ${line}, column ${column}`;
}
