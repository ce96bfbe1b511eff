// Turns ticks into globs, and keeps the globs that someone wrote by hand.

import { type Choice, chooser } from "../../api/toolset.ts";

export type Globs = Pick<Choice, "include" | "exclude">;

/** `tools` are all of that server's, and `ticked` those of them that should be chosen. */
export function withTicks(globs: Globs, server: string, tools: string[], ticked: string[]): Globs {
  const whole = `${server}/*`;
  const named = (names: string[]): string[] => names.map((name) => `${server}/${name}`);
  const chosenBy = (some: Globs): ((name: string) => boolean) =>
    some.include.length > 0 ? chooser(some, server) : () => false;
  const exact = new Set([server, whole, ...named(tools)].map((glob) => glob.toLowerCase()));
  const others = (list: string[]): string[] => list.filter((glob) => !exact.has(glob.toLowerCase()));

  // A whole server is written as `server/*`, so that its later tools, its prompts and its resources come too.
  const takesWhole = ticked.length === tools.length || (ticked.length > 0 && globs.include.includes(whole));
  const include = others(globs.include);
  const alreadyIn = chosenBy({ include, exclude: [] });
  if (!takesWhole) include.push(...named(ticked.filter((name) => !alreadyIn(name))));
  else if (!alreadyIn("*")) include.push(whole);

  const exclude = others(globs.exclude);
  const isStillIn = chosenBy({ include, exclude });
  const unwanted = tools.filter((name) => isStillIn(name) && !ticked.includes(name));
  exclude.push(...(ticked.length === 0 && unwanted.length > 0 ? [whole] : named(unwanted)));
  return { include, exclude };
}
