// JavaScript's matcher backtracks and cannot be interrupted: `[a-z]+@x` takes it seconds on 100 KB, and `^(a+)+$` on
// 50 characters. RE2 takes linear time, but is slow to load and has no look-around or back-references.

export type Matcher = (text: string) => boolean;

/** Thrown on the event loop by work that could hold it for long. */
export class NeedsThread extends Error {}

const quickSteps = 1_000_000;
const longestBacktracked = 10_000;
/** Taken now, since the global is replaced while `patternProperties` are checked. */
const NativeRegExp = RegExp;

/** An escape, a character class, the opening of a group, a quantifier, or any other character. */
const token = /\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|:)?)?|(?:[*+?]|\{[\d,]+\})\??|./gsu;

/** Tests text against a JSON Schema `pattern`. */
export function matcherFor(pattern: string, isOnLoop: boolean): Matcher {
  let native: RegExp | undefined;
  let steps: ((length: number) => number) | undefined;
  let linear: Matcher | null | undefined;
  return (text) => {
    native ??= new NativeRegExp(pattern, "u");
    steps ??= worstCaseOf(pattern.match(token) ?? []);
    if (steps(text.length) <= quickSteps) return native.test(text);
    if (isOnLoop) throw new NeedsThread();
    if (linear === undefined) linear = compileLinear(pattern.match(token) ?? []);
    if (linear) return linear(text);
    if (text.length <= longestBacktracked) return native.test(text);
    throw new Error(`one of its patterns can be tried on at most ${longestBacktracked} characters.`);
  };
}

/** An upper bound on the steps of backtracking, by the length of the text. */
function worstCaseOf(tokens: string[]): (length: number) => number {
  const isRepeat = (part = ""): boolean => /^[*+{]/.test(part);
  if (tokens.some((part, at) => part === ")" && isRepeat(tokens[at + 1]))) return () => Number.POSITIVE_INFINITY;
  const forks = tokens.filter((part) => part === "|" || part.startsWith("?")).length;
  const loops = tokens.filter((part) => isRepeat(part) && !/^\{\d+\}/.test(part)).length;
  const starts = tokens[0] === "^" && !tokens.includes("|") ? 0 : 1;
  return (length) => 2 ** forks * (length + 1) ** (loops + starts) * (length + tokens.length);
}

/** Null for what RE2 cannot do. Look-aheads that follow a leading `^`, their usual place, become tests of their own. */
function compileLinear(tokens: string[]): Matcher | null {
  let depth = 0;
  const depths = tokens.map((part) => (part.startsWith("(") ? ++depth : part === ")" ? --depth : depth));
  const [first, second] = tokens;
  const isSplit = tokens.some((part, at) => part === "|" && depths[at] === 0);
  if (first === "^" && (second === "(?=" || second === "(?!") && !isSplit) {
    const end = depths.indexOf(0, 1);
    const ahead = compileLinear(["^", "(?:", ...tokens.slice(2, end + 1)]);
    const rest = compileLinear(["^", ...tokens.slice(end + 1)]);
    return ahead && rest && ((text) => ahead(text) === (second === "(?=") && rest(text));
  }
  if (tokens.some((part) => /^\\[1-9k]|^\[\^?\]$/.test(part))) return null;
  const { RE2JS } = require("re2js") as typeof import("re2js");
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(tokens.map(forRe2).join("")));
    return (text) => compiled.test(text);
  } catch {
    return null;
  }
}

const spaces = "\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";
const nonSpaces =
  "\0-\b\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff}";
const classes: Record<string, string> = { "\\s": spaces, "\\S": nonSpaces, ".": "^\n\r\u2028\u2029" };

/** RE2 knows fewer spaces and line ends than JavaScript does. */
function forRe2(part: string): string {
  if (part.startsWith("[")) return part.replace(/\\./gs, (escaped) => classes[escaped] ?? escaped);
  return part in classes ? `[${classes[part]}]` : part;
}
