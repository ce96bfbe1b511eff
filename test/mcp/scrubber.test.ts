import { expect, test } from "bun:test";
import fc from "fast-check";
import { Json } from "../../src/mcp/json.ts";
import { Scrubber } from "../../src/mcp/scrubber.ts";

const secret = "abcd/efgh+ijkl&mnop é";

test.each([
  ['{"a":"abcd\\/efgh\\u002Bijkl\\u0026mnop \\u00e9","n":1.0}', '{"a":"****","n":1.0}'],
  ['"?k=abcd%2fefgh%2Bijkl%26mnop+%C3%A9&x=1"', '"?k=****&x=1"'],
  [`{"${secret}":["\\u0041"]}`, '{"****":["\\u0041"]}'],
  ['{"id":12345678901234567890,"b":"short-secret"}', '{"id":"****","b":"short-secret"}'],
  [`data: plain ${secret}`, "data: plain ****"],
  ['"one\\never-the-whole-secret"', '"one\\never-the-whole-secret"'],
])("%s", (text, scrubbed) => {
  const scrubber = new Scrubber([secret, "12345678901234567890", "short-secret", "never-the-whole-secret"]);
  expect(scrubber.text(text)).toBe(scrubbed);
});

test("a long reply is scrubbed while the event loop goes on", async () => {
  const scrubber = new Scrubber([secret]);
  const reply = (last: string) => Json.of({ padding: "x".repeat(100_000), last });
  let hasTurned = false;
  setImmediate(() => {
    hasTurned = true;
  });
  expect((await scrubber.longJson(reply(secret), "ana")).text).toBe(reply("****").text);
  expect(hasTurned).toBe(true);
  const clean = reply("nothing");
  expect(await scrubber.longJson(clean, "ana")).toBe(clean);
});

test("any secret is masked in any nesting of JSON and URLs, which still decodes", () => {
  const middle = fc.string({
    unit: fc.constantFrom(...'ab"\\/%5C +\n<é😀'),
    minLength: 14,
    maxLength: 300,
    size: "max",
  });
  fc.assert(
    fc.property(middle, fc.integer({ min: 1, max: 3 }), fc.boolean(), (text, depth, isInUrl) => {
      const secret = `X${text}Y`;
      let message = `before ${isInUrl ? encodeURIComponent(secret) : secret} after`;
      for (let level = 0; level < depth; level++) message = JSON.stringify([message]);
      message = new Scrubber([secret]).text(message);
      for (let level = 0; level < depth; level++) [message] = JSON.parse(message);
      expect(message).toBe("before **** after");
    }),
    { seed: 3, numRuns: 100, endOnFailure: true },
  );
});

test("a token that is added to the list later is masked too", () => {
  const secrets: string[] = [];
  const scrubber = new Scrubber(secrets);
  expect(scrubber.isEmpty).toBe(true);
  secrets.push("Bearer a-renewed-access-token");
  expect(scrubber.data({ echo: "a-renewed-access-token" })).toEqual({ echo: "****" });
});
