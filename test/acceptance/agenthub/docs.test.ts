import { expect, test } from "bun:test";
import type { Route } from "../../../src/api/route.ts";
import { page } from "../../support/manual.ts";
import { routeTable } from "../../support/routes.ts";
import { column, hubForAll } from "./support.ts";

const world = hubForAll();

test("docs/reference/uipath.md lists every route that a tenant is sent, with its evidence", async () => {
  const rows = (await page("docs/reference/uipath.md")).matchAll(/^\| ([A-Z]+) +\| `(.+)` +\| (\w+) +\|$/gm);
  const routes = Object.values(routeTable).flatMap((table) => Object.values<Route>(table));
  expect([...rows].map((row) => row.slice(1).join(" ")).sort()).toEqual(
    routes
      .filter(({ evidence }) => evidence !== "hub")
      .map(({ method, path, evidence }) => `${method} ${path} ${evidence}`)
      .sort(),
  );
});

test("the commands and the file in docs/reference/servers.md work", async () => {
  const { uip, upstream } = world;
  const text = (await page("docs/reference/servers.md")).replaceAll("https://example.com/mcp", upstream.url);
  for (const name of ["Staging", "Production"]) await uip.data(`or folders create ${name}`);
  const stdin = /```json\n(.*?)```/s.exec(text)?.[1];
  await uip.data("agenthub apply --file - --folder-path Staging", { stdin });

  for (const [, command, saveAs] of text.matchAll(/^uip (.+?)(?: > (\S+))?$/gm)) {
    const { exitCode, stdout } = await uip.run(command, { env: { DOCS_AUTHORIZATION: "Bearer s3cret" } });
    expect(exitCode, `${command}\n${stdout}`).toBe(0);
    if (saveAs) await uip.write(saveAs, stdout);
  }
  expect(column(await uip.data("agenthub mcp list --folder-path Production"), "slug")).toEqual(["desk", "everything"]);
});
