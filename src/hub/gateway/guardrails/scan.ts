import { isUtf8 } from "node:buffer";
import type { Guardrail } from "../../../api/guardrail.ts";
import { parseExactly } from "../../../formats/json.ts";
import { decoded, type Finding, redacted } from "./json-text.ts";
import { findPersonalData } from "./personal-data.ts";
import { findSecrets } from "./secrets.ts";

/** A guardrail to apply. For a webhook, `texts` are what its checker wants redacted. */
export type Search = Pick<Guardrail, "validator" | "action" | "entities"> & { texts?: string[] };

export interface Scan {
  /** For each search, the kinds of value that it found. */
  kinds: string[][];
  /** The JSON, if it has changed. */
  text?: string;
  isUnredactable?: boolean;
}

const base64Member = /("(?:blob|data)" {0,8}: {0,8}")([A-Za-z\d+/\r\n]{8,}={0,2}\n?)"/g;
/** A shorter value that is not text may be a key. */
const shortestBinary = 1024;

/** Applies searches to JSON text, in time linear in its length. */
export function scan(json: string, searches: Search[]): Scan {
  const kinds = searches.map(() => new Set<string>());
  const toRedact: Finding[] = [];
  let isUnredactable = false;
  const message = decoded(json);
  const text = message.text.replace(base64Member, (member, name: string, base64: string, at: number) => {
    const bytes = Buffer.from(base64, "base64");
    // An image's base64 would sooner or later look like a key.
    if (!isUtf8(bytes)) return base64.length < shortestBinary ? member : " ".repeat(member.length);
    const inner = scan(JSON.stringify(bytes.toString()), searches);
    for (const [index, found] of inner.kinds.entries()) for (const kind of found) kinds[index]?.add(kind);
    isUnredactable ||= !!inner.isUnredactable;
    const replacement = inner.text && Buffer.from(JSON.parse(inner.text)).toString("base64");
    if (replacement) toRedact.push({ kind: "", start: at + name.length, end: at + member.length - 1, replacement });
    return member;
  });
  for (const [index, search] of searches.entries()) {
    for (const finding of findingsOf(text, search)) {
      kinds[index]?.add(finding.kind);
      if (search.action === "redact") toRedact.push(finding);
    }
  }
  const found = kinds.map((set) => [...set]);
  if (toRedact.length === 0) return { kinds: found, isUnredactable };
  const changed = redacted(message, toRedact);
  return { kinds: found, text: changed, isUnredactable: isUnredactable || changed === undefined };
}

function findingsOf(text: string, { validator, entities = [], texts = [] }: Search): Finding[] {
  if (validator === "pii-detection") return findPersonalData(text, entities);
  if (validator === "secrets") return findSecrets(text);
  return texts.flatMap((written) => {
    const part = decoded(JSON.stringify(written).slice(1, -1)).text;
    const findings: Finding[] = [];
    for (let start = text.indexOf(part); start !== -1; start = text.indexOf(part, start + part.length)) {
      findings.push({ kind: written, start, end: start + part.length, replacement: "[REDACTED]" });
    }
    return findings;
  });
}

/** Holds only strings, which Bun passes to a thread without copying. Empty `searches` ask to remove duplicate keys. */
export interface ScanTask {
  json: string;
  searches: string;
}

export function performScan({ json, searches }: ScanTask): Scan {
  return searches ? scan(json, JSON.parse(searches)) : { kinds: [], text: JSON.stringify(parseExactly(json)) };
}
