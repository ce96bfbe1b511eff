import { expect, test } from "bun:test";
import { Metrics } from "../../../src/hub/gateway/metrics.ts";

const server = { id: "1", folderKey: "f", slug: "docs" } as any;

function callsIn(metrics: Metrics, outcome: string) {
  const text = metrics.render({ sessions: 0, children: 0, callsInFlight: 0 });
  const line = new RegExp(
    `^uip_tool_calls_total\\{folder="f",server="docs",tool="(.*)",outcome="${outcome}"\\} (\\d+)$`,
    "gm",
  );
  return new Map(text.matchAll(line).map(([, tool, count]) => [tool, Number(count)]));
}

test("invented names neither grow the metrics nor crowd out a tool that works, and every call is counted", () => {
  const metrics = new Metrics();
  for (let n = 0; n < 1000; n++) metrics.count(server, `invented-${n}`, n % 2 ? "failed" : "tool_error", 1);
  metrics.count(server, "search", "ok", 1);
  metrics.count(server, "search", "failed", 1);
  const failed = callsIn(metrics, "failed");
  expect([failed.size, failed.get("search"), failed.get("(other)")]).toEqual([22, 1, 490]);

  // Some servers answer to any name.
  for (let n = 0; n < 1000; n++) metrics.count(server, `accepted-${n}`, "ok", 1);
  const ok = callsIn(metrics, "ok");
  expect([ok.size, ok.get("(other)")]).toEqual([221, 801]);
});

test("a name stays inside its label, and a server made again continues its series", () => {
  const metrics = new Metrics();
  for (const tool of ['a"} 1\\', "a\nb", "\ud800", "x".repeat(129), ""]) metrics.count(server, tool, "ok", 1);
  metrics.count({ ...server, id: "2" }, "a\rb", "ok", 1);
  expect([...callsIn(metrics, "ok")]).toEqual([
    ['a\\"} 1\\\\', 1],
    ["(other)", 5],
  ]);
});
