import { expect, test } from "bun:test";
import { referencePath, renderReference } from "../../scripts/docs.ts";
import tree from "../../src/commands/index.ts";

test("docs/reference/commands.md is what `npm run docs` writes", async () => {
  expect(await Bun.file(referencePath).text()).toBe(await renderReference(tree));
});
