import { credentialMatches } from "../../../api/credentials.ts";
import type { Finding } from "./json-text.ts";

const kind = "Secret";

/** The part of secretlint's interface for rules that its detectors use. */
interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file(source: object): void };
}

interface Report {
  message: { id: string; data: Record<string, string> };
  range: [start: number, end: number];
}

/** Every key that the library knows has a long word. Its URLs with passwords are in our own table too. */
const longWord = /[\w+/=.-]{24,}/g;
/** A prefix such as `ghp_`, or the name before an AWS key. A UUID, a hash or a timestamp has neither. */
const prefixed = /[g-zG-Z][a-zA-Z]{0,2}[_.-]|dapi|^[\w+/=]{40}$|=[\w+/=]{40}/;
const nameLength = 48;

let library: ((content: string) => Report[]) | undefined;

/** Finds credentials with our own patterns, and with secretlint's recommended rules. */
export function findSecrets(text: string): Finding[] {
  const findings = credentialMatches(text).map(({ index, 0: { length } }) => ({
    kind,
    start: index,
    end: index + length,
  }));
  // The library's 40 patterns take far longer than ours, so it reads only the words that could be keys.
  const excerpts: { start: number; offset: number }[] = [];
  let content = "";
  for (let word = longWord.exec(text), copied = 0; word; word = longWord.exec(text)) {
    if (!prefixed.test(word[0])) continue;
    const lead = text.slice(Math.max(word.index - nameLength, copied), word.index);
    const start = /secret/i.test(lead) ? word.index - lead.length : word.index;
    excerpts.push({ start, offset: content.length });
    copied = longWord.lastIndex;
    content += `${text.slice(start, copied)}\n`;
  }
  if (!content) return findings;
  library ??= loadLibrary();
  let index = 0;
  for (const { message, range } of library(content).sort((a, b) => a.range[0] - b.range[0])) {
    // This rule's range has the key's length, but starts at its name.
    const at = message.id === "AWSSecretAccessKey" ? content.indexOf(message.data.KEY ?? "", range[0]) : range[0];
    while ((excerpts[index + 1]?.offset ?? Infinity) <= at) index++;
    const { start = 0, offset = 0 } = excerpts[index] ?? {};
    findings.push({ kind, start: start + at - offset, end: start + at - offset + range[1] - range[0] });
  }
  return findings;
}

/** Runs the rules without secretlint's engine, which is asynchronous and keeps timings of every run. */
function loadLibrary(): (content: string) => Report[] {
  const { rules } = require("@secretlint/secretlint-rule-preset-recommend") as { rules: Rule[] };
  let reports: Report[] = [];
  const context = {
    createTranslator: () => (id: string, data: object) => ({ id, data }),
    report: (report: Report) => reports.push(report),
  };
  // With that rule, a `secretlint-disable` in the text would switch the others off.
  const detectors = rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => rule.create(context, {}));
  return (content) => {
    reports = [];
    for (const { file } of detectors) file({ content, filePath: "", ext: "" });
    return reports;
  };
}
