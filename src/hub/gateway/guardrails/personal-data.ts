// Every quantifier here is bounded, so a search takes linear time. The text around a match is tested separately, since
// look-behind makes a pattern several times slower.

import { isIPv6 } from "node:net";
import type { PatternEntity } from "../../../api/guardrail.ts";
import type { Finding } from "./json-text.ts";

interface Detector {
  /** If it has a capture group, that is the value, and must come last. */
  pattern: RegExp;
  /** Gets the value, and a little of the text on each side. */
  accepts?(value: string, before: string, after: string): boolean;
}

const contextLength = 64;

/** Payment networks, by prefix and length. No timestamp starts like one of them. */
const cardNumber = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[0689]\d{12})$/;

const idLabel =
  /(?:(?:\b|_)(?:ids?|IDS?|Ids?|ts|seq|sha|hash|nonce|cursor|version|timestamp)|[a-z](?:Ids?|ID|Hash|Version))["':=#[ ]{1,6}$|\w\/$/;

/** Labels that end in "id" but do name personal data. */
const personalIdLabel = /(?:tax|taxpayer|national|personal|government|ssn|card)[ _-]?id\W{1,6}$/i;

const ibanCountries: Record<number, string> = {
  15: "NO",
  16: "BE",
  18: "DK FI FK FO GL NL SD",
  19: "MK SI",
  20: "AT BA EE KZ LT LU MN XK",
  21: "CH HR LI LV",
  22: "BG BH CR DE GB GE IE ME RS VA",
  23: "AE GI IL IQ OM SO TL",
  24: "AD CZ ES MD PK RO SA SE SK TN VG",
  25: "LY PT ST",
  26: "IS TR",
  27: "BI DJ FR GR IT MC MR SM",
  28: "AL AZ BY CY DO GT HU LB NI PL SV",
  29: "BR EG PS QA UA",
  30: "JO KW MU YE",
  31: "MT SC",
  32: "LC",
  33: "RU",
};

const ibanForms = Object.entries(ibanCountries).map(
  ([length, countries]) => String.raw`(?:${countries.replaceAll(" ", "|")})\d\d(?: ?[A-Z\d]){${Number(length) - 4}}`,
);

/** A value that looks like any other number counts only after its name, as in `"passportNo": …`. */
function labelled(label: string, value: string, accepts?: Detector["accepts"]): Detector {
  const between = `(?:[ _-]?(?:number|num|no|code))?(?: is)?["':=#. ]{1,6}`;
  return { pattern: new RegExp(String.raw`(?:${label})${between}(${value})\b`, "gi"), accepts };
}

const detectors: Record<Exclude<PatternEntity, "Email">, Detector[]> = {
  PhoneNumber: [
    {
      pattern: /\+[1-9](?:[ .()-]{0,2}\d){8,14}\b/g,
      // Not a version's build, a signed decimal, or a date or an address in a diff.
      accepts: (value, before) =>
        !/\w$/.test(before) && !/^\+(?:\d{4}-\d\d-|\d+\.\d{1,9}$|\d+(?:\.\d{1,3}){3}$|1\d{9}$|1\d{11,}$)/.test(value),
    },
    { pattern: /(?:\([2-9]\d\d\) ?|\b(?:1-)?[2-9]\d\d[.-])\d{3}[.-]\d{4}\b/g, accepts: standsAlone },
    labelled(
      String.raw`phone|mobile|\btel|\bfax`,
      String.raw`\(?\d(?:[ .()-]{0,2}\d){6,14}`,
      (value) => !/^\d{4}-\d\d-\d\d/.test(value),
    ),
  ],
  CreditCardNumber: [
    {
      pattern: /\b[2-6]\d{3}(?:\d{10,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})\b/g,
      accepts(value, before, after) {
        const digits = value.replace(/\D/g, "");
        return cardNumber.test(digits) && passesLuhn(digits) && standsAlone(value, before, after);
      },
    },
  ],
  InternationalBankingAccountNumber: [
    { pattern: new RegExp(String.raw`\b(?=[A-Z]{2}\d\d)(?:${ibanForms.join("|")})\b`, "g"), accepts: passesMod97 },
  ],
  USSocialSecurityNumber: [
    { pattern: /\b(?!000|666)[0-8]\d\d-(?!00)\d\d-(?!0000)\d{4}\b/g, accepts: standsAlone },
    labelled("ssn|social[ _-]?security", String.raw`\d{3} ?\d\d ?\d{4}`),
  ],
  USIndividualTaxpayerIdentification: [
    { pattern: /\b9\d\d-[5-9]\d-\d{4}\b/g, accepts: standsAlone },
    labelled("itin", String.raw`9\d\d[5-9]\d{5}`),
  ],
  SwiftCode: [labelled("swift|bic", String.raw`[A-Z]{6}[A-Z\d]{2}(?:[A-Z\d]{3})?`, (value) => !/[a-z]/.test(value))],
  ABARoutingNumber: [
    labelled(
      "aba|routing",
      String.raw`\d{9}`,
      (value) => sumOf(value, (digit, at) => digit * ([3, 7, 1][at % 3] ?? 0)) % 10 === 0,
    ),
  ],
  USBankAccountNumber: [labelled("bank[ _-]?account|account(?=[ _-]?n)|acct", String.raw`\d{8,17}`)],
  USDriversLicenseNumber: [labelled("driver'?s?[ _-]?licen[cs]e", String.raw`[A-Z]{0,2}\d[\d-]{4,16}`)],
  UKDriversLicenseNumber: [{ pattern: /\b[A-Z][A-Z9]{4}\d[0156]\d[0-3]\d\d[A-Z][A-Z9]\d[A-Z]{2}\b/g }],
  UKUniqueTaxpayerNumber: [labelled("utr|taxpayer[ _-]?reference", String.raw`\d{5} ?\d{5}`)],
  UsukPassportNumber: [labelled("passport", String.raw`[A-Z\d]\d{8}`)],
  IPAddress: [
    {
      pattern: /\b(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)\b/g,
      accepts: (value, before, after) =>
        !/^(?:0|127|255)\./.test(value) && !/(?:version\W{1,6}|\d\.|\w\/|==)$/i.test(before) && !/^\.\d/.test(after),
    },
    { pattern: /\b[23f][\da-f]{3}(?::[\da-f]{0,4}){1,6}:[\da-f]{1,4}\b/gi, accepts: (value) => isIPv6(value) },
  ],
  URL: [{ pattern: /\bhttps?:\/\/[^\s"'<>\\)\]]+/gi }],
};

export function findPersonalData(text: string, entities: string[]): Finding[] {
  const findings: Finding[] = [];
  for (const kind of entities as PatternEntity[]) {
    if (kind === "Email") findEmails(text, findings);
    else for (const detector of detectors[kind]) find(text, kind, detector, findings);
  }
  return findings;
}

function find(text: string, kind: string, { pattern, accepts }: Detector, findings: Finding[]): void {
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [value, end] = [match[1] ?? match[0], pattern.lastIndex];
    const start = end - value.length;
    if (accepts?.(value, textBefore(text, start), text.slice(end, end + 4)) ?? true)
      findings.push({ kind, start, end });
    // A real value may begin inside this one, as a card's number does after a year.
    else pattern.lastIndex = match.index + 1;
  }
}

const domain = /(?:@|%40)((?:[a-zA-Z\d\u00c0-\u052f-]{1,63}\.){1,8}[a-zA-Z\u00c0-\u052f]{2,24})/g;
const mailboxCharacter = /[\w.%+'\u00c0-\u052f-]/;
/** As in `pkg@1.2.3.tgz`, `logo@2x.png` and `getty@tty1.service`. */
const versionOrFile = /^v?\d+\.\d|\.(?:png|jpe?g|gif|svg|webp|js|css|json|service|socket|timer)$/;

/** Starts from the `@`, which is rare, and reads the mailbox backwards. */
function findEmails(text: string, findings: Finding[]): void {
  for (let match = domain.exec(text); match; match = domain.exec(text)) {
    const at = match.index;
    let start = at;
    while (at - start < contextLength && mailboxCharacter.test(text.charAt(start - 1))) start--;
    while (start < at && ".'+-".includes(text.charAt(start))) start++;
    const isLogin = text.slice(start, at) === "git" || /:\/\/(?:[^\s/:"]*:)?$/.test(textBefore(text, start));
    if (start === at || isLogin || versionOrFile.test(match[1] ?? "")) continue;
    findings.push({ kind: "Email", start, end: domain.lastIndex });
  }
}

function textBefore(text: string, position: number): string {
  return text.slice(Math.max(position - contextLength, 0), position);
}

/** Not part of a decimal, a UUID or a longer code, and not called an id. */
function standsAlone(_value: string, before: string, after: string): boolean {
  const isPart = /(?:\d\.|\b[\dA-Fa-f]+-|[A-Z]-)$/.test(before) || /^(?:-\w|\.(?!0\b)\d)/.test(after);
  return !isPart && (!idLabel.test(before) || personalIdLabel.test(before));
}

function sumOf(digits: string, weigh: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, digit, index) => sum + weigh(Number(digit), index), 0);
}

function passesLuhn(digits: string): boolean {
  const doubled = (digit: number): number => (digit > 4 ? digit * 2 - 9 : digit * 2);
  return sumOf(digits, (digit, index) => ((digits.length - index) % 2 === 0 ? doubled(digit) : digit)) % 10 === 0;
}

function passesMod97(written: string): boolean {
  const iban = written.replaceAll(" ", "");
  const digits = (iban.slice(4) + iban.slice(0, 4)).replace(/[A-Z]/g, (letter) => String(Number.parseInt(letter, 36)));
  return BigInt(digits) % 97n === 1n;
}
