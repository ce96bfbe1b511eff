import type { Limits } from "../message.ts";

/** How long a server may take to answer its first request. `npx` and `docker run` may be downloading it. */
export function startingMs({ silenceMs }: Limits): number {
  return Math.min(silenceMs, 120_000);
}

/** The promise's value, or undefined after `ms`. The work itself is not cancelled. */
export async function briefly<Value>(promise: Promise<Value>, ms = 250): Promise<Value | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, ms);
  try {
    return await Promise.race([promise, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}
