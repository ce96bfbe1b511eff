import { Threads } from "../children/threads.ts";
import { mask, patternsOf, type SecretPattern } from "../diagnostics/scrub.ts";
import { Json } from "./json.ts";
import { endOfString } from "./json-scan.ts";
import { parseLongJson, shortLength } from "./long-json.ts";

export interface LongText {
  text: string;
  /** As JSON, since Bun passes an object of strings alone to a thread without copying them. */
  secrets: string;
}

const threads = new Threads<LongText, string | undefined>(new URL("./scrubber-thread.ts", import.meta.url));

/** A shorter secret may be an ordinary word, and masking it would garble results. */
const shortestSecret = 16;

/** Earlier lists are kept, since a server that has been replaced may still be finishing its calls. */
const maxLists = 4;

/** Masks the secrets that a server, agent or job was given, in what it sends back. */
export class Scrubber {
  #lists: string[][] = [];
  #compiled: { secrets: string[]; patterns: SecretPattern[] } = { secrets: [], patterns: [] };

  constructor(secrets: string[] = []) {
    this.add(secrets);
  }

  /** The list is read again at each use, since a connection adds each renewed token to it. */
  add(secrets: string[]): void {
    this.#lists = [secrets, ...this.#lists.filter((list) => list !== secrets)].slice(0, maxLists);
  }

  get secrets(): string[] {
    return ([] as string[]).concat(...this.#lists);
  }

  get isEmpty(): boolean {
    return this.#patterns.length === 0;
  }

  json(json: Json): Json {
    const text = this.text(json.text);
    return text === json.text ? json : new Json(text);
  }

  /** Like `json`, for a reply that may be long. See `longText`. */
  async longJson(json: Json, lane: string): Promise<Json> {
    if (json.text.length <= shortLength) return this.json(json);
    const text = await this.longText(json.text, lane);
    if (text === json.text) return json;
    return text.length > shortLength ? parseLongJson(text, { nesting: Infinity, isRelayed: true }) : new Json(text);
  }

  /** Like `text`, but long text goes to a thread, where those of one `lane`, such as a user's id, take turns. */
  async longText(text: string, lane: string): Promise<string> {
    if (text.length <= shortLength || this.isEmpty) return this.text(text);
    return (await threads.run(lane, { text, secrets: JSON.stringify(this.secrets) })) ?? text;
  }

  /** For plain data. It is returned as it is if it holds no secret. */
  data<Data>(data: Data): Data {
    if (this.isEmpty) return data;
    const json = new Json(JSON.stringify(data));
    const scrubbed = this.json(json);
    return scrubbed === json ? data : (scrubbed.toData() as Data);
  }

  /** Takes JSON, or a line of it or of an event stream. JSON stays valid, and only values that hold a secret change. */
  text(text: string): string {
    const found = this.#patterns.filter((pattern) => pattern.occursIn(text));
    if (found.length === 0) return text;
    const holdsOne = (part: string): boolean =>
      part.length >= shortestSecret - 2 && found.some((pattern) => pattern.occursIn(part));
    const masked = (part: string): string => found.reduce((rest, pattern) => pattern.mask(rest), part);
    const inString = (literal: string): string => {
      try {
        return JSON.stringify(masked(JSON.parse(literal)));
      } catch {
        return masked(literal);
      }
    };
    // A secret that is all digits may come back as a number.
    const betweenStrings = (part: string): string =>
      masked(part.replace(/[\w.+-]+/g, (word) => (Number(word) && holdsOne(word) ? `"${mask}"` : word)));

    let scrubbed = "";
    let copied = 0;
    const visit = (start: number, end: number, change: (part: string) => string): void => {
      const part = text.slice(start, end);
      if (!holdsOne(part)) return;
      scrubbed += text.slice(copied, start) + change(part);
      copied = end;
    };
    let at = 0;
    for (let quote = text.indexOf('"'); quote !== -1; quote = text.indexOf('"', at)) {
      visit(at, quote, betweenStrings);
      at = endOfString(text, quote);
      visit(quote, at, inString);
    }
    visit(at, text.length, betweenStrings);
    return scrubbed + text.slice(copied);
  }

  get #patterns(): SecretPattern[] {
    const known = this.#compiled.secrets;
    let count = 0;
    const isKnown = this.#lists.every((list) => list.every((secret) => secret === known[count++]));
    if (!isKnown || count < known.length) {
      const { secrets } = this;
      this.#compiled = { secrets, patterns: patternsOf(secrets, shortestSecret) };
    }
    return this.#compiled.patterns;
  }
}
