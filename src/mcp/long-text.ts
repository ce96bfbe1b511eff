// Each copy of a 30 MB message takes tens of milliseconds, and leaves as much garbage.

import { nextTurn } from "../children/turns.ts";

export const longBytes = 2 ** 20;

const decoder = new TextDecoder();

/** Left to itself, the collector lets hundreds of megabytes of long messages pile up. */
const collectEvery = 24 * 2 ** 20;
let sinceCollection = 0;

/** Counts a copy of a message, and collects garbage after every `collectEvery` bytes. */
export async function countCopy(bytes: number): Promise<void> {
  sinceCollection += bytes;
  if (sinceCollection < collectEvery) return;
  sinceCollection = 0;
  await nextTurn();
  Bun.gc(true);
}

/** Empties `parts`, and gives their text. If it is long, each copy has a turn of the event loop to itself. */
export async function takeText(parts: Uint8Array[]): Promise<string> {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const isLong = length > longBytes;
  if (isLong) await nextTurn();
  const whole = parts.length === 1 ? parts.pop() : Buffer.concat(parts.splice(0));
  if (isLong) await countCopy(length).then(nextTurn);
  return decoder.decode(whole);
}
