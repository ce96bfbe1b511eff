import { expect, test } from "bun:test";
import { parseArgs } from "node:util";
import fc from "fast-check";
import { tokenize } from "../../src/cli/tokens.ts";

test("arguments are split as node:util splits them", () => {
  const words = ["--name", "--name=", "--name=a=b", "--wait", "--wait=no", "--=", "--", "-", "", "word", "a=b"];
  const short = ["-n", "-w", "-wn", "-wnvalue", "-n=value", "-ww", "-12"];
  const options = { name: { type: "string", short: "n" } } as const;
  const property = fc.property(fc.array(fc.constantFrom(...words, ...short), { maxLength: 5 }), (args) => {
    const ours = [...tokenize(args, (written) => written === "--name" || written === "-n")];
    const theirs = parseArgs({ args, options, strict: false, tokens: true }).tokens;
    expect(ours.map((token: any) => [token.index, token.written, token.value, !!token.isInline])).toEqual(
      theirs.map((token: any) => [token.index, token.rawName, token.value, !!token.inlineValue]),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
