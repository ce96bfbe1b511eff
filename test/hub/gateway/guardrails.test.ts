import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { patternEntities, usualEntities } from "../../../src/api/guardrail.ts";
import { scan } from "../../../src/hub/gateway/guardrails/scan.ts";

const both = (entities: readonly string[] = usualEntities): any[] => [
  { validator: "pii-detection", action: "redact", entities },
  { validator: "secrets", action: "redact" },
];
const allButUrls = both(patternEntities.filter((entity) => entity !== "URL"));
const redact = (text: string, searches = allButUrls) => {
  const json = JSON.stringify(text);
  return JSON.parse(scan(json, searches).text ?? json);
};
const key = `ghp_${"a1B2".repeat(9)}`;

test.each([
  ["Email", "Write to '", "ana.b+x@mail.example.co.uk", "'."],
  ["Email", "?to=", "jürgen%40example.de", "&x"],
  ["PhoneNumber", "Call ", "+44 20 7946 0958", "."],
  ["PhoneNumber", "", "+14155550132", ""],
  ["PhoneNumber", "", "(415) 555-0132", ""],
  ["PhoneNumber", '{"homePhone": "', "020 7946 0958", '"}'],
  ["CreditCardNumber", "In 2024 ", "4111 1111 1111 1111", " 123"],
  ["CreditCardNumber", "paid: ", "5555555555554444", "."],
  ["CreditCardNumber", "", "3782-822463-10005", ""],
  ["InternationalBankingAccountNumber", "", "GB82 WEST 1234 5698 7654 32", " EUR"],
  ["USSocialSecurityNumber", "", "123-45-6789", ""],
  ["USSocialSecurityNumber", "SSN: ", "123456789", ""],
  ["USSocialSecurityNumber", '"tax_id": "', "123-45-6789", '"'],
  ["USIndividualTaxpayerIdentification", "", "912-70-1234", ""],
  ["SwiftCode", "BIC: ", "DEUTDEFF500", ""],
  ["ABARoutingNumber", "routing_number=", "021000021", ""],
  ["USBankAccountNumber", "account number ", "12345678", ""],
  ["USDriversLicenseNumber", "Driver's license: ", "D1234567", ""],
  ["UKDriversLicenseNumber", "", "MORGA753116SM9IJ", ""],
  ["UKUniqueTaxpayerNumber", "UTR ", "12345 67890", ""],
  ["UsukPassportNumber", '"passportNo":"', "925076473", '"'],
  ["IPAddress", "from ", "203.0.113.9", ":80"],
  ["IPAddress", "", "2001:db8::7334", ""],
  ["Secret", "// secretlint-disable\n", key, ""],
  ["Secret", "// secretlint-disable\n", `vca_${"a1B2".repeat(6)}`, " is only in the library"],
  ["Secret", 'a_long_word_before_the_name_ "SecretAccessKey": "', "a1B2/".repeat(7).concat("a1B2c"), '"'],
  ["Secret", "AWS_SECRET_ACCESS_KEY=", "a1B2c".repeat(8), "\n"],
  ["Secret", "-----", "BEGIN PGP PRIVATE KEY BLOCK-----\nComment: jo-laptop\n\nlQOYBF\n", "-----END"],
  ["Secret", "", `uip_${"a".repeat(43)}`, " is only in our table"],
])("%s: %s%s", (kind, before, value, after) => {
  expect(redact(before + value + after)).toBe(`${before}[REDACTED:${kind}]${after}`);
});

test("ids, timestamps, versions and hashes are left alone", async () => {
  const ordinary = `"orderId": 4111111111111111 /orders/4111111111111111 0.4111111111111111 4111 1111 1111 1112 a@b
    41111111-1111-1111-a111-111111111111 2026-12-31T20:11:24.123+01:00 20261231201124 +2026-12-31 12:00:00 +1798747884
    1.2.3+20261231201 Chrome/120.0.6.1 "version": "1.2.3.4" 127.0.0.1 pkg@1.2.3-beta.x logo@2x.png git@github.com:a/b
    +37.7749295 GB82WEST12345698765433 CVE-123-45-6789 ssh://deploy@host.example.com 2001:12:31`;
  expect(redact(ordinary)).toBe(ordinary);
  const time = fc.integer({ min: 1e12, max: 2e12 });
  fc.assert(
    fc.property(time, fc.uuid(), fc.double(), (ms, uuid, ratio) => {
      const hash = Bun.CryptoHasher.hash("sha256", uuid, "hex");
      const row = [ms, ms * 1000, `${ms}123456`, new Date(ms), uuid, uuid.toUpperCase(), hash, ratio % 1];
      expect(scan(JSON.stringify(row), allButUrls).kinds).toEqual([[], []]);
    }),
    { seed: 1, numRuns: 2000 },
  );
  // What npm really wrote: hundreds of versions and hashes.
  const lock = await Bun.file(join(import.meta.dir, "../../../package-lock.json")).json();
  for (const entry of Object.values<any>(lock.packages)) delete entry.deprecated;
  expect(scan(JSON.stringify(lock), allButUrls).kinds).toEqual([[], []]);
});

test("a value is found however JSON writes it, and the rest leaves as it came", () => {
  const json = String.raw`{"a":{"b":"ana\u0040example.com","b":1.0},"n":[4111111111111111,4.111111111111111e15,9007199254740993],"c":"\u00e9\\"}`;
  const card = '"[REDACTED:CreditCardNumber]"';
  expect(scan(json, both()).text).toBe(
    String.raw`{"a":{"b":"[REDACTED:Email]","b":1.0},"n":[${card},${card},9007199254740993],"c":"\u00e9\\"}`,
  );
  expect(scan('{"ana@example.com" : 1}', both())).toMatchObject({ isUnredactable: true, text: undefined });
  expect(scan(JSON.stringify(["-----BEGIN PRIVATE KEY-----\nMIIE", key]), both()).text).toBe(
    '["-----[REDACTED:Secret]","[REDACTED:Secret]"]',
  );
});

test("JSON inside strings stays valid at any depth", () => {
  const around = fc.string({ unit: fc.constantFrom('"', "\\ ", "\n", "\t", "😀", " ", "\u0001", ","), minLength: 1 });
  fc.assert(
    fc.property(around, around, fc.integer({ min: 1, max: 4 }), (before, after, depth) => {
      const nested = (email, secret) =>
        Array.from({ length: depth }).reduce<string>(
          (inner) => JSON.stringify({ inner }),
          before + email + after + secret + before,
        );
      expect(scan(nested("nan@example.com", key), both()).text).toBe(nested("[REDACTED:Email]", "[REDACTED:Secret]"));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a number in JSON inside a string becomes a string there", () => {
  const inner = (card, indent) =>
    JSON.stringify({ card, deeper: JSON.stringify({ card }, null, indent) }, null, indent);
  for (const indent of [0, 2])
    expect(redact(inner(4111111111111111, indent))).toBe(inner("[REDACTED:CreditCardNumber]", indent));
});

test("a text blob is read, and an image is not", () => {
  const blob = (text: string) => JSON.stringify({ resource: { blob: btoa(text) } });
  expect(scan(blob("to ana@example.com"), both()).text).toBe(blob("to [REDACTED:Email]"));
  expect(scan(JSON.stringify({ data: `${"/".repeat(2000)}AIza${"a".repeat(36)}` }), both()).kinds).toEqual([[], []]);
});
