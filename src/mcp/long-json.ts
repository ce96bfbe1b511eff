// `JSON.parse` takes seconds over 30 MB of small values, and cannot be interrupted. So long text is checked here, a
// piece a turn, and split as it goes, so that no later look at a member has to scan it again.

import { nextTurn } from "../children/turns.ts";
import { Failure } from "../diagnostics/failure.ts";
import { Json } from "./json.ts";
import { countCopy } from "./long-text.ts";

/** Text up to this long is parsed in one go. */
export const shortLength = 64 * 1024;

const pieceLength = 128 * 1024;
const maxValues = 250_000;
const maxMembers = 10_000;

const plainCharacters = /[ !#-[\]-\uffff]{0,65536}/y;
const escapeSequence = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const scalar = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** The gateway reads the names of these objects' members, and no further. */
const readToOneLevel = new Set<string | undefined>(["arguments", "inputSchema", "outputSchema"]);

interface LongJsonRules {
  nesting: number;
  /** Whether it is a relayed message. Its arguments and structured results are not read, so they have no limits. */
  isRelayed: boolean;
}

/** Throws a Failure if the text is not JSON, or is past a limit. */
export async function parseLongJson(text: string, rules: LongJsonRules): Promise<Json> {
  await countCopy(text.length);
  const parser = new Parser(await onOneLine(text), rules);
  do await nextTurn();
  while (!parser.advance());
  return parser.value;
}

export function notJson(): Failure {
  return new Failure("invalid_argument", "The message is not valid JSON.");
}

export function tooDeep(nesting: number): Failure {
  return new Failure("too_large", `The message is nested deeper than the limit of ${nesting} levels.`);
}

/** Line breaks become tabs, which like them are white space outside a string and an error inside one. */
async function onOneLine(text: string): Promise<string> {
  const trimmed = text.endsWith("\n") ? text.slice(0, text.endsWith("\r\n") ? -2 : -1) : text;
  if (!trimmed.includes("\n") && !trimmed.includes("\r")) return trimmed;
  const pieces: string[] = [];
  for (let at = 0; at < trimmed.length; at += pieceLength) {
    await nextTurn();
    pieces.push(trimmed.slice(at, at + pieceLength).replace(/[\r\n]+/g, "\t"));
  }
  return pieces.join("");
}

/** An object or array that has not closed yet. */
interface Container {
  start: number;
  isObject: boolean;
  /** The key under which it stands, and that of the member being read. */
  name?: string;
  key?: string;
  /** Undefined if the gateway does not look inside it. */
  entries?: [key: string, value: Json][];
}

type Expected = "value" | "value or end" | "key" | "key or end" | "colon" | "comma or end" | "nothing";

class Parser {
  value = Json.empty;
  readonly #open: Container[] = [];
  #expected: Expected = "value";
  #at = 0;
  /** Where the string began that is being read, if one is. */
  #stringStart = -1;
  #values = 0;

  constructor(
    private readonly text: string,
    private readonly rules: LongJsonRules,
  ) {}

  /** Reads one piece. True once the text has ended. */
  advance(): boolean {
    const stop = Math.min(this.#at + pieceLength, this.text.length);
    while (this.#at < stop) {
      if (this.#stringStart < 0) this.#readToken();
      else this.#readInString();
    }
    if (this.#at < this.text.length) return false;
    if (this.#expected !== "nothing") throw notJson();
    return true;
  }

  #readToken(): void {
    const start = this.#at++;
    const character = this.text[start];
    if (character === " " || character === "\t") return;
    const expected = this.#expected;
    const container = this.#open.at(-1);
    const wantsValue = expected === "value" || expected === "value or end";

    if (character === '"' && (wantsValue || expected === "key" || expected === "key or end")) {
      this.#stringStart = start;
    } else if (character === ":" && expected === "colon") {
      this.#expected = "value";
    } else if (character === "," && expected === "comma or end") {
      this.#expected = container?.isObject ? "key" : "value";
    } else if (container && character === (container.isObject ? "}" : "]") && expected.endsWith("end")) {
      this.#open.pop();
      this.#endValue(container.start, container.entries);
    } else if (wantsValue && (character === "{" || character === "[")) {
      this.#begin(start, character === "{", container);
    } else if (wantsValue && this.#skip(scalar, start)) {
      this.#endValue(start);
    } else {
      throw notJson();
    }
  }

  #readInString(): void {
    const character = this.text[this.#at];
    if (character !== '"') {
      const from = this.#at;
      if (!this.#skip(character === "\\" ? escapeSequence : plainCharacters, from) || this.#at === from)
        throw notJson();
      return;
    }
    const start = this.#stringStart;
    const container = this.#open.at(-1);
    this.#stringStart = -1;
    this.#at++;
    if (container && (this.#expected === "key" || this.#expected === "key or end")) {
      if (container.entries) container.key = new Json(this.text.slice(start, this.#at)).string;
      this.#expected = "colon";
    } else {
      this.#endValue(start);
    }
  }

  #begin(start: number, isObject: boolean, parent?: Container): void {
    if (this.#open.length >= this.rules.nesting) throw tooDeep(this.rules.nesting);
    this.#open.push({
      start,
      isObject,
      name: parent?.key,
      entries: !parent || this.#looksInto(parent) ? [] : undefined,
    });
    this.#expected = isObject ? "key or end" : "value or end";
  }

  /** Whether the gateway may look inside the value that is being read in this container. */
  #looksInto({ entries, name, key }: Container): boolean {
    if (!entries || !this.rules.isRelayed) return entries !== undefined;
    return !readToOneLevel.has(name) && !(name === "result" && key === "structuredContent");
  }

  #endValue(start: number, entries?: Container["entries"]): void {
    const container = this.#open.at(-1);
    this.#expected = container ? "comma or end" : "nothing";
    if (container && !container.entries) return;
    const text = this.text.slice(start, this.#at);
    const value = entries && text.length > shortLength ? Json.split(text, entries) : new Json(text);
    if (!container?.entries) {
      this.value = value;
    } else if (container.entries.push([container.key ?? "", value]) > maxMembers && container.isObject) {
      throw new Failure("too_large", `The message has an object with more than the limit of ${maxMembers} members.`);
    } else if (++this.#values > maxValues) {
      throw new Failure("too_large", `The message has more than the limit of ${maxValues} values.`);
    }
  }

  #skip(pattern: RegExp, from: number): boolean {
    pattern.lastIndex = from;
    if (!pattern.test(this.text)) return false;
    this.#at = pattern.lastIndex;
    return true;
  }
}
