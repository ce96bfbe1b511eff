import { expect, test } from "bun:test";
import { ToolIndex } from "../../src/search/tool-index.ts";

const tools = [
  { name: "listPullRequests" },
  { name: "create_calendar_event" },
  { name: "parseHTMLTable" },
  { name: "tianqi", description: "查询指定城市的天气预报" },
  { name: "huoche", description: "查询火车票余票信息" },
  { name: "send", description: "Envoie un résumé", inputSchema: { properties: { recipientAddress: true } } },
  { name: "odd", description: 7, inputSchema: { properties: [null] } },
];
const index = await ToolIndex.of(tools, (definition) => ({ definition, server: { name: "any", description: "" } }));

test.each([
  ["pull request", "listPullRequests"],
  ["listpullrequests", "listPullRequests"],
  ["creating events", "create_calendar_event"],
  ["createCalendarEvent", "create_calendar_event"],
  ["calandar", "create_calendar_event"],
  ["html", "parseHTMLTable"],
  ["北京明天天气怎么样", "tianqi"],
  ["买火车票", "huoche"],
  ["resume", "send"],
  ["recipient", "send"],
])("'%s' finds %s first", async (query, name) => {
  expect((await index.search(query, 1)).map((tool) => tool.name)).toEqual([name]);
});

test.each(["", "the of and", "(*", "constructor __proto__", "z".repeat(100_000)])(
  "query %# finds nothing",
  async (query) => {
    expect(await index.search(query, 5)).toEqual([]);
  },
);
