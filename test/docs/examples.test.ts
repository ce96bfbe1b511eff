import { expect, test } from "bun:test";
import { examplesIn, page, Reader } from "../support/manual.ts";

test("the README leads to a working tool in a client, with the hub serving as npm start leaves it", async () => {
  await using reader = new Reader();
  await reader.serve();
  expect(await reader.follow(...examplesIn(await page("README.md")))).toContain("Echo: hello");
  await using cursor = await reader.openClient(".cursor/mcp.json", "hub");
  expect(await cursor.call("everything_echo", { message: "hi" })).toMatchObject([{ text: "Echo: hi" }]);

  const addLater = "uip agenthub mcp add https://docs.example.com/mcp --name docs --header X-Api-Key=$DOCS_KEY";
  await reader.follow({ script: addLater, shown: [] });
  expect(await cursor.toolNames()).toContain("docs_whoami");
});

test("the example of every server type works", async () => {
  await using reader = new Reader();
  await reader.serve();
  let printed = "";
  for (const example of examplesIn(await page("docs/reference/server-types.md"))) {
    if (example.script.startsWith("uip agenthub mcp host")) await reader.leaveRunning(example);
    else printed += await reader.follow(example);
  }
  expect(printed.match(/Echo: hello/g)).toHaveLength(3);
  expect(printed.match(/"TEXT": "HELLO"/g)).toHaveLength(2);
  expect(printed).toContain('{\\"pet\\":\\"7\\"}');
});
