import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseLongJson, shortLength } from "../../src/mcp/long-json.ts";
import { parseJson, readMessages } from "../../src/mcp/message.ts";

const rules = { nesting: 256, isRelayed: true };
const seeded = { seed: 13, numRuns: 2000 };
const padding = "x".repeat(shortLength);

test("it accepts exactly what JSON.parse does", async () => {
  const scraps = fc.constantFrom("", ...'{}[]",:\\ \n\t0-.eEu\u0001é', "true", "\\u00e", "[]", "{}");
  await fc.assert(
    fc.asyncProperty(fc.jsonValue(), fc.nat(), scraps, fc.nat(2), async (value, place, scrap, cut) => {
      const valid = JSON.stringify(value, null, place % 2);
      const at = place % (valid.length + 1);
      const text = valid.slice(0, at) + scrap + valid.slice(at + cut);
      const ours = parseLongJson(text, rules).then((json) => JSON.parse(`[${json.text}]`)[0]);
      expect(await ours.catch((error) => error.code)).toEqual(
        await Promise.try(JSON.parse, text).catch(() => "invalid_argument"),
      );
    }),
    seeded,
  );
});

test("a long message is split as a short one is, and stays the text that it was", async () => {
  const args = `{"big":9007199254740993,"text":"${'\\"é'.repeat(100_000)}"}`;
  const text = `{"id":1,\n"method":"m","params":{"name":"a","n\\u0061me":"b","list":["${padding}",1.0],"arguments":${args}}}\n`;
  const [message]: any = readMessages(await parseJson(text, rules));
  const params = message.params.withoutDoubledKeys();
  expect(params.text).toStartWith('{"name":"b","list"');
  expect(params.get("list").items[1].text).toBe("1.0");
  expect(params.get("arguments").text).toBe(args);
});

test("values are limited only where the hub reads them, and the event loop turns meanwhile", async () => {
  const numbers = `[${"1,".repeat(300_000)}1]`;
  const members = `{${Array.from({ length: 10_001 }, (_, index) => `"k${index}":0`)}}`;
  const inArguments = `{"params":{"arguments":{"a":${numbers},"b":${members}}}}`;
  let hasTurned = false;
  setImmediate(() => setImmediate(() => setImmediate(() => (hasTurned = true))));
  await parseLongJson(inArguments, rules);
  expect(hasTurned).toBe(true);
  await parseLongJson(`{"result":{"structuredContent":${members}}}`, rules);
  const refusal = (text: string, more = {}) =>
    parseLongJson(text, { ...rules, ...more }).catch((error) => error.message);
  expect(await refusal(inArguments, { isRelayed: false })).toContain("250000 values");
  expect(await refusal(`{"params":{"_meta":${members}}}`)).toContain("10000 members");
  expect(await refusal("[".repeat(300))).toContain("256 levels");
});
