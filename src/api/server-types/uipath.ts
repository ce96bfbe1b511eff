import * as v from "valibot";
import { newTool } from "../tool.ts";
import { defineServerType } from "./server-type.ts";

export const uipath = defineServerType({
  name: "uipath",
  wireValue: 0,
  summary: "Serves hand-picked processes as tools",
  route: { path: "", evidence: "inferred" },
  isBuiltIn: true,
  refresh: "authored",
  tools: "picked",
  fields: { tools: v.optional(v.pipe(v.array(newTool), v.description("All of the server's tools"))) },
  underServer: [],
  template: { tools: [] },
  flags: {},
  example: "--name InvoiceMcp --slug invoice-mcp",
  initial: { tools: [] },
  fromFlags: () => ({}),
  fromServer: () => ({}),
  toServer: () => ({}),
});
