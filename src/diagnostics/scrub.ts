export const mask = "****";

/** Masking anything shorter would garble ordinary words, and give the value away by doing so. */
const shortestInDiagnostics = 4;

/**
 * A secret is matched in pieces of this many characters, and a longer one is masked as far as its pieces match. No
 * attempt goes back further than one piece, so the time is linear in the text whatever the secret is.
 */
const pieceLength = 128;

/** Masks each secret in a log line or an error. */
export function scrub(text: string, secrets: string[]): string {
  return patternsOf(secrets, shortestInDiagnostics).reduce((scrubbed, pattern) => pattern.mask(scrubbed), text);
}

/** Longest first, since one secret may hold another. */
export function patternsOf(secrets: string[], shortest: number): SecretPattern[] {
  const forms = secrets.flatMap((secret) => {
    const whole = secret.trim().toWellFormed();
    return [whole, whole.replace(/^(?:bearer|basic|token)\s+/i, "")];
  });
  return [...new Set(forms)]
    .filter((form) => form.length >= shortest && /[^\\]/.test(form))
    .sort((a, b) => b.length - a.length)
    .map((form) => new SecretPattern(form));
}

/** Finds a secret as it is, percent-encoded, or escaped by up to four layers of JSON. */
export class SecretPattern {
  /** Each with the backslashes before it, since JSON's own escapes add to the same run. */
  readonly #characters: string[];
  readonly #pieces: RegExp[] = [];

  constructor(secret: string) {
    this.#characters = secret.replace(/^\\+/, "").match(/\\*[^\\]/guy) ?? [];
  }

  occursIn(text: string): boolean {
    return text.search(this.#piece(0)) !== -1;
  }

  mask(text: string): string {
    let masked = "";
    let end = 0;
    for (let found = this.#find(0, text, 0); found; found = this.#find(0, text, end)) {
      masked += text.slice(end, found.index) + mask;
      for (let next = 1; found; next++) {
        end = found.index + found[0].length;
        found = next * pieceLength < this.#characters.length ? this.#find(next, text, end) : null;
      }
    }
    return masked + text.slice(end);
  }

  #find(index: number, text: string, from: number): RegExpExecArray | null {
    const piece = this.#piece(index);
    piece.lastIndex = from;
    return piece.exec(text);
  }

  /** The first piece may be anywhere. Each other must follow the one before it. */
  #piece(index: number): RegExp {
    const known = this.#pieces[index];
    if (known) return known;
    const end = (index + 1) * pieceLength;
    const source = (from: number, to: number): string => this.#characters.slice(from, to).map(spellingsOf).join("");
    // Only what follows a `%` shows whether it is plain or the start of `%25`.
    this.#pieces[index] = new RegExp(
      `${source(end - pieceLength, end)}(?=${source(end, end + 4)})`,
      index === 0 ? "g" : "y",
    );
    return this.#pieces[index];
  }
}

const shortEscapes: Record<string, string> = {
  '"': '"',
  "/": "/",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\b": "b",
  "\f": "f",
};

/** No text matches in two ways, so a failed match cannot take exponential time. */
function spellingsOf(withBackslashes: string): string {
  const character = withBackslashes.replace(/^\\+/, "");
  const backslashes = withBackslashes.length - character.length;
  const before = backslashes > 0 ? `(?:\\\\+|(?:%5[Cc]){${backslashes}})` : "";
  if (/[A-Za-z\d]/.test(character)) return before + character;

  const escaping = "(?:\\\\{1,15}|%5[Cc])";
  const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  const encoded = [...new TextEncoder().encode(character)].map((byte) => byte.toString(16).padStart(2, "0"));
  const plain = [
    encoded.map((byte) => `%(?:25)?${inAnyCase(byte)}`).join(""),
    units.map((unit) => `\\u${unit}`).join(""),
  ];
  if (character === " ") plain.push("\\+");
  const escaped = [units.map((unit) => `u${inAnyCase(unit)}`).join(escaping)];
  const short = shortEscapes[character];
  if (short && short !== character) escaped.push(short);
  if (before) return `${before}(?:${[...plain, ...escaped].join("|")})`;
  if (short === character) escaped.push(...plain);
  return `(?:${plain.join("|")}|${escaping}(?:${escaped.join("|")}))`;
}

function inAnyCase(hex: string): string {
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
