import * as v from "valibot";
import { headersSchema } from "../pairs.ts";
import { httpUrl } from "../schema.ts";
import { connectionFields } from "../server.ts";
import { connectionFlags, headersFromFlags, httpFlags } from "../shared-flags.ts";
import { defineServerType } from "./server-type.ts";

export const remote = defineServerType({
  name: "remote",
  wireValue: 4,
  summary: "Relays to a Streamable HTTP or HTTP+SSE server",
  route: { path: "/remote", evidence: "inferred" },
  refresh: "now",
  fields: {
    uri: v.pipe(httpUrl, v.description("The server's URL")),
    headers: v.optional(headersSchema),
    useRelay: v.optional(v.boolean()),
    ...connectionFields,
  },
  template: { uri: "https://example.com/mcp", headers: "{}", useRelay: false },
  flags: {
    uri: { type: "string", valueHint: "url", description: "The server's URL" },
    ...httpFlags,
    ...connectionFlags,
  },
  example: "--name Docs --uri https://example.com/mcp --header Authorization=%ASSETS/DocsToken%",
  fromFlags: (flags) => ({
    uri: flags.uri,
    headers: headersFromFlags(flags.header),
    useRelay: flags["use-relay"],
    connectionId: flags["connection-id"],
    clearConnectionId: flags["clear-connection"],
  }),
  fromServer: (server) => ({ uri: server.arguments, headers: server.environmentVariables, useRelay: server.useRelay }),
  toServer: (settings) => ({
    arguments: settings.uri,
    environmentVariables: JSON.stringify(settings.headers ?? {}),
    useRelay: settings.useRelay ?? false,
  }),
});
