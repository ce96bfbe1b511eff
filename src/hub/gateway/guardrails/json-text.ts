// Guardrails scan a message as JSON text, and never parse it. So they see both values of a duplicate key and every
// digit of a long number, and whatever they do not redact is sent unchanged.

import { endOfString } from "../../../mcp/json-scan.ts";

/** A part of a text, and what it is, such as `Email`. */
export interface Finding {
  kind: string;
  start: number;
  end: number;
  /** What takes its place, if not the usual mark. */
  replacement?: string;
}

/** An escape behind any number of backslashes, since tools put JSON in strings; or a number with an exponent. */
const encoded = /\\+(?:u[\da-fA-F]{4}|["/bfnrt])?|\b\d[\d.]{0,30}[eE][+-]?\d\d?(?=[,}\] ])/g;
const escapes: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const numberCharacter = /[\d.eE+-]/;

export function markOf(kind: string): string {
  return `[REDACTED:${kind}]`;
}

interface Decoded {
  json: string;
  /** The JSON with its escapes and exponents decoded. */
  text: string;
  /** Where in `text` each decoded part ends, and by how much `json` is longer up to there. */
  ends: number[];
  shifts: number[];
}

export function decoded(json: string): Decoded {
  const [ends, shifts]: [number[], number[]] = [[], []];
  let shift = 0;
  const text = json.replace(encoded, (written, at: number) => {
    const meant = decode(written);
    shift += written.length - meant.length;
    ends.push(at + written.length - shift);
    shifts.push(shift);
    return meant;
  });
  return { json, text, ends, shifts };
}

function decode(written: string): string {
  // By far the most common, in JSON inside a string.
  if (written === '\\"') return '"';
  if (written[0] !== "\\") return /^\d{9,19}$/.exec(String(Number(written)))?.[0] ?? written;
  if (written.at(-5) === "u") return String.fromCharCode(Number.parseInt(written.slice(-4), 16));
  const last = written.slice(-1);
  return escapes[last] ?? last;
}

/**
 * Redacts the findings in the original JSON. A number becomes a string. Returns undefined if a finding is outside a
 * value: redacting keys could make two of them equal.
 */
export function redacted({ json, ends, shifts }: Decoded, findings: Finding[]): string | undefined {
  let passed = 0;
  // Findings come in order, so this never has to look back.
  const positionOf = (position: number): number => {
    while ((ends[passed] ?? Infinity) <= position) passed++;
    // A position inside a number that was written shorter stays inside it.
    return Math.min(position + (shifts[passed - 1] ?? 0), (ends[passed] ?? Infinity) + (shifts[passed] ?? 0));
  };
  let result = "";
  let copied = 0;
  // The first string that ends after the finding's start.
  let [open, close] = [0, 0];
  for (const finding of merged(findings)) {
    let [start, end] = [positionOf(finding.start), positionOf(finding.end)];
    let mark = finding.replacement ?? markOf(finding.kind);
    if (start < copied) continue;
    while (close <= start) {
      open = json.indexOf('"', close);
      if (open === -1) open = json.length;
      close = endOfString(json, open);
    }
    if (start > open) {
      if (end >= close || end <= start || isKey(json, close)) return undefined;
      const quote = innerQuoteFor(json, start, end);
      mark = quote + mark + quote;
    } else {
      if (!/^[\d.eE+-]+$/.test(json.slice(start, end))) return undefined;
      while (numberCharacter.test(json.charAt(start - 1))) start--;
      while (numberCharacter.test(json.charAt(end))) end++;
      if (Number.isNaN(Number(json.slice(start, end)))) return undefined;
      mark = `"${mark}"`;
    }
    result += json.slice(copied, start) + mark;
    copied = end;
  }
  return result + json.slice(copied);
}

/** A member's number in JSON inside a string becomes a string too, with quotes that are escaped like its key's. */
function innerQuoteFor(json: string, start: number, end: number): string {
  if (!/^\d+$/.test(json.slice(start, end)) || !/^(?:[,}]|\\+[rn])/.test(json.slice(end, end + 16))) return "";
  return /(\\+") ?: ?$/.exec(json.slice(Math.max(start - 20, 0), start))?.[1] ?? "";
}

function isKey(json: string, end: number): boolean {
  let at = end;
  while (json.charCodeAt(at) <= 0x20) at++;
  return json[at] === ":";
}

/** In order, with those that overlap made one. */
function merged(findings: Finding[]): Finding[] {
  const apart: Finding[] = [];
  for (const finding of findings.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = apart.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else apart.push({ ...finding });
  }
  return apart;
}
