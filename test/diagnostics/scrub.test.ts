import { expect, test } from "bun:test";
import { scrub } from "../../src/diagnostics/scrub.ts";

test.each([
  ["key s3cret, again s3cret", ["s3cret"], "key ****, again ****"],
  ["?a=p%40ss%20word&b=p%40ss+word", ["p@ss word"], "?a=****&b=****"],
  ['{"a":"one\\n\\"two\\""}', ['one\n"two"'], '{"a":"****"}'],
  ["token abc123 is wrong", ["Bearer abc123"], "token **** is wrong"],
  ["abcd-efgh", ["abcd", "abcd-efgh"], "****"],
  ["a.*b$& ab", ["a.*b$&"], "**** ab"],
  ["exited with code 1", ["1", ""], "exited with code 1"],
])("%s", (text, secrets, scrubbed) => {
  expect(scrub(text, secrets)).toBe(scrubbed);
});
