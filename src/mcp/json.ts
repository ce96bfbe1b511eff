import { isRecord, parseByValue } from "../formats/json.ts";
import { eachItem, eachMember } from "./json-scan.ts";

/**
 * A JSON value kept as the text it arrived in. Reading a member splits one level, and changing one rejoins that
 * level, so whatever is not touched leaves as it came: unknown fields, 64-bit integers, `1.0`, escapes.
 */
export class Json {
  static readonly empty = new Json("{}");

  #members?: Map<string, Json>;
  #items?: Json[];
  #hasDoubledKeys = false;

  /** `text` must be valid JSON on one line, with no space around it. */
  constructor(readonly text: string) {}

  /** Throws a SyntaxError. */
  static parse(text: string): Json {
    JSON.parse(text);
    // In valid JSON a line break can only be white space, and both stdio and SSE need it gone.
    const oneLine = text.includes("\n") || text.includes("\r") ? text.replace(/[\r\n]+/g, " ") : text;
    return new Json(oneLine.trim());
  }

  /** An object or array whose entries have already been found. An array's keys are ignored. */
  static split(text: string, entries: [key: string, value: Json][]): Json {
    const json = new Json(text);
    if (json.isArray) json.#items = entries.map(([, item]) => item);
    else json.#members = new Map(entries);
    json.#hasDoubledKeys = entries.length > (json.#members?.size ?? entries.length);
    return json;
  }

  /** Serializes plain data. A `Json` inside it is inserted as its text. */
  static of(value: unknown): Json {
    if (value instanceof Json) return value;
    if (Array.isArray(value)) return new Json(`[${value.map((item) => Json.of(item).text).join(",")}]`);
    if (isRecord(value)) return Json.empty.with(value);
    return new Json(JSON.stringify(value));
  }

  get isObject(): boolean {
    return this.text[0] === "{";
  }

  get isArray(): boolean {
    return this.text[0] === "[";
  }

  get isTrue(): boolean {
    return this.text === "true";
  }

  get string(): string | undefined {
    if (this.text[0] !== '"') return undefined;
    return this.text.includes("\\") ? JSON.parse(this.text) : this.text.slice(1, -1);
  }

  get number(): number | undefined {
    const number = Number(this.text);
    return Number.isNaN(number) ? undefined : number;
  }

  /** Empty for anything but an object. Of two members with one name the last counts, as in `JSON.parse`. */
  get members(): ReadonlyMap<string, Json> {
    if (this.#members) return this.#members;
    const members = new Map<string, Json>();
    let count = 0;
    if (this.isObject) {
      eachMember(this.text, (key, value) => {
        members.set(key, new Json(value));
        count++;
      });
    }
    this.#hasDoubledKeys = count > members.size;
    this.#members = members;
    return members;
  }

  /** Empty for anything but an array. */
  get items(): Json[] {
    if (this.#items) return [...this.#items];
    const items: Json[] = [];
    if (this.isArray) eachItem(this.text, (item) => items.push(new Json(item)));
    return items;
  }

  /** Visits an object's members without keeping them. */
  forEach(visit: (value: Json, key: string) => void): void {
    if (this.#members) this.#members.forEach(visit);
    else if (this.isObject) eachMember(this.text, (key, value) => visit(new Json(value), key));
  }

  get(key: string): Json | undefined {
    // Most members that are asked for are absent, and a search shows that sooner than splitting does.
    const isAbsent = !this.#members && !this.text.includes(key) && !this.text.includes("\\");
    return isAbsent ? undefined : this.members.get(key);
  }

  /** This object with some members replaced or added, and those given as `undefined` removed. */
  with(changes: Record<string, unknown>): Json {
    const members = new Map(this.members);
    for (const key of Object.keys(changes)) {
      if (changes[key] === undefined) members.delete(key);
      else members.set(key, Json.of(changes[key]));
    }
    let text = "";
    for (const [key, value] of members) text += `${text && ","}${JSON.stringify(key)}:${value.text}`;
    const changed = new Json(`{${text}}`);
    changed.#members = members;
    return changed;
  }

  /** This object with only the last of any members that share a name. Parsers differ on which of them counts. */
  withoutDoubledKeys(): Json {
    return this.members.size > 0 && this.#hasDoubledKeys ? this.with({}) : this;
  }

  /** As plain data. A number that a double would change becomes a `JSON.rawJSON` value. */
  toData(): unknown {
    return parseByValue(this.text);
  }
}

/** A copy to keep for long. A slice would keep in memory the whole message that it was cut from. */
export function detached(text: string): string {
  return Buffer.from(text, "utf16le").toString("utf16le");
}
