import { expect, test } from "bun:test";
import { Intake } from "../../src/mcp/intake.ts";
import { readLines } from "../../src/mcp/lines.ts";
import { Shares } from "../../src/mcp/shares.ts";

test("each user can take what the others have left, less a tenth", () => {
  const shares = new Shares({ setting: "maxThings", unit: "things", size: () => 200 });
  const takeAll = (user: string) => {
    const before = shares.total;
    while (shares.fits(user)) shares.add(user);
    return shares.total - before;
  };
  expect(["ana", "bo", "cy", "di"].map(takeAll)).toEqual([180, 18, 2, 0]);
  expect(shares.refusal("di").message).toBe(
    "Your share of the hub's limit of 200 things (maxThings) is 0, and you hold 0.",
  );
  expect([shares.mayDisplace("bo", "ana"), shares.mayDisplace("ana", "bo")]).toEqual([true, false]);
  shares.add("ana", -180);
  expect(takeAll("di")).toBe(162);
});

test("two long messages are read at a time, and all arrive", async () => {
  const intake = new Intake();
  const reading = new Set<number>();
  const lengths: number[] = [];
  let most = 0;
  async function* output(server: number) {
    yield Buffer.alloc(2 ** 21, "x");
    most = Math.max(most, reading.add(server).size);
    await Bun.sleep(5);
    reading.delete(server);
    yield Buffer.from("\n");
  }
  const reader = { intake, maxBytes: () => 2 ** 22, line: (text: string) => lengths.push(text.length), oversized() {} };
  await Promise.all([0, 1, 2, 3, 4].map((server) => readLines(output(server), reader)));
  expect(most).toBeLessThanOrEqual(2);
  expect(lengths).toEqual(Array(5).fill(2 ** 21));
});
