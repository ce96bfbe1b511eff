import type { RE2JS } from "re2js";

// JavaScript's matcher backtracks and cannot be interrupted: `[a-z]+@x` takes it seconds on 100 KB, and `^(a+)+$` on
// 50 characters. RE2 takes linear time, but is slow to load and has no look-around or back-references.

const repeatsGroup = /\)[*+{]/;
const shortText = 200;
const longestBacktracked = 10_000;

/** Tests text against a JSON Schema `pattern`. Throws where that could keep the process busy for long. */
export function matcherFor(pattern: string): (text: string) => boolean {
  let linear: RE2JS | null | undefined;
  return (text) => {
    const native = new RegExp(pattern, "u");
    if (text.length <= shortText && !repeatsGroup.test(pattern)) return native.test(text);
    if (linear === undefined) linear = compileLinear(pattern);
    if (linear) return linear.test(text);
    if (text.length <= longestBacktracked) return native.test(text);
    throw new Error(`one of its patterns can be tried on at most ${longestBacktracked} characters.`);
  };
}

function compileLinear(pattern: string): RE2JS | null {
  const { RE2JS } = require("re2js") as typeof import("re2js");
  try {
    return RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch {
    return null;
  }
}
