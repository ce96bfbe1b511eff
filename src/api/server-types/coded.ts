import * as v from "valibot";
import { guid } from "../schema.ts";
import { defineServerType } from "./server-type.ts";

export const coded = defineServerType({
  name: "coded",
  wireValue: 2,
  summary: "Runs a process of category mcp-server",
  route: { path: "/coded", evidence: "inferred" },
  runsProgram: true,
  refresh: "job",
  fields: {
    processKey: v.pipe(guid, v.description("The process's key")),
    folderKey: v.optional(v.pipe(guid, v.description("The key of the server's folder"))),
  },
  template: { processKey: "00000000-0000-0000-0000-000000000000" },
  flags: { "process-key": { type: "string", valueHint: "key", description: "The key of the process to run" } },
  example: "--name Reports --process-key 0b1c2d3e-0000-4000-8000-000000000001",
  fromFlags: (flags) => ({ processKey: flags["process-key"] }),
  fromServer: ({ processKey }) => ({ processKey }),
  toServer: ({ processKey }) => ({ processKey }),
});
