import { expect, test } from "bun:test";
import { column, hubForAll, refused } from "./support.ts";

const world = hubForAll();
const run = (words: string) => world.uip.run(`agenthub ${words}`);

test("a new server says what comes next, and that step works", async () => {
  const { Instructions } = (await run(`mcp create remote --name Next --uri ${world.upstream.url}`)).envelope;
  expect(Instructions).toEndWith("Its mcpUrl answers only while 'uip hub serve' runs.");
  const step = /'uip (.*?)'/.exec(Instructions)[1];
  expect((await run("mcp-tools list --mcp next")).envelope.Instructions).toContain(step);
  expect((await world.uip.data(step)).toolCount).toBe(3);
  expect((await run("mcp-tools list --mcp next")).envelope.Instructions).toBeUndefined();
  expect((await run("mcp-tools list --mcp next --output table")).stdout).toMatch(/^NAME +DESCRIPTION\n/);
});

test("people get words for a server's type and health; scripts and filters get the numbers", async () => {
  await run("mcp create command --name Worded --command /bin/cat");
  const list = async (flags: string) => (await run(`mcp list --name worded ${flags}`)).stdout;
  expect((await list("--output table")).split("\n")).toEqual([
    "SLUG    NAME    TYPE     HEALTH     TOOL COUNT  DESCRIPTION",
    "worded  Worded  command  unchecked  0",
    "",
  ]);
  expect(await list("--output markdown --key-case pascal")).toContain("| command | unchecked |");
  expect(await list("--output table --offset 1")).toContain("total  1");
  expect(await list("--output table --output-filter 'items[?type==`1`].status'")).toBe("0\n");
  expect((await run("mcp get worded --output table")).stdout).toMatch(/^type +command$/m);
  const { Data } = JSON.parse(await list("--status disconnected --no-interactive"));
  expect([column(Data, "type"), column(Data, "status")]).toEqual([[1], [0]]);
});

test("usual mistakes name their remedy", async () => {
  const create = "mcp create command --name Slip";
  for (const words of ["--command npx -y pkg", "-- npx pkg"])
    expect((await run(`${create} ${words}`)).envelope.Instructions).toContain("--command npx --arg -y");
  expect((await run(`${create} --command 'npx -y pkg'`)).stderr).toContain("--arg");

  refused(await run(`${create} --command cat --env API_KEY=env.API_KEY`), "env.API_KEY is not read here");
  refused(await run(`mcp update slip --body '{"command": "cat", "version": 1.0}'`), "put it in quotes");
  const unquoted = await run(`mcp update slip --body '{"command": "cat", "arguments": ["--port", 8080, 3.10]}'`);
  expect(unquoted.envelope.Data.arguments).toBe("--port 8080 3.10");
  expect((await run("mcp call slip echo --message hi")).envelope.Instructions).toContain("name=value");

  const shown = await world.uip.write("shown.json", (await run("mcp get slip")).stdout);
  expect(refused(await run(`mcp update slip --file ${shown}`), "as 'get' shows it").Instructions).toContain("template");
  refused(await run(`mcp create command --body '{"mcpServers": {}}'`), "an MCP client's config");
  expect((await run("mcp delete '' --yes")).envelope.Message).toBe("The name is empty.");
  expect((await run("mcp get ..")).envelope.Message).toBe("Nothing is named '..'.");
});
