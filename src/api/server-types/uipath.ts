import * as v from "valibot";
import { newTool } from "../tool.ts";
import { defineServerType } from "./server-type.ts";

export const uipath = defineServerType({
  name: "uipath",
  wireValue: 0,
  summary: "Serves hand-picked processes as tools",
  route: { path: "", evidence: "inferred" },
  refresh: "authored",
  fields: { tools: v.optional(v.pipe(v.array(newTool), v.description("All of the server's tools"))) },
  underServer: [],
  template: { tools: [] },
  flags: {},
  fromFlags: () => ({}),
  fromServer: () => ({}),
  toServer: () => ({}),
});
