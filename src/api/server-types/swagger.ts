import * as v from "valibot";
import { headersSchema } from "../pairs.ts";
import { httpUrl, text } from "../schema.ts";
import { headersFromFlags, httpFlags } from "../shared-flags.ts";
import { defineServerType } from "./server-type.ts";

export const filterPattern = /^(!?)(tag|path|method|operation):\s*(\S.*)$/;

export const filterSyntax =
  "must be tag:, path:, method: or operation: and a glob, with ! in front to exclude, as in tag:pets or !method:delete";

const filter = v.pipe(text(1, 200), v.trim(), v.regex(filterPattern, `${filterSyntax}.`));

export const swagger = defineServerType({
  name: "swagger",
  wireValue: 7,
  summary: "Serves each operation of an OpenAPI document as a tool",
  route: { path: "/swagger-mcp", evidence: "inferred" },
  refresh: "now",
  fields: {
    swaggerUrl: v.optional(v.pipe(httpUrl, v.description("Where the OpenAPI document is"))),
    swaggerContent: v.optional(v.pipe(v.string(), v.description("The document itself, in place of a URL"))),
    baseUrl: v.optional(
      v.pipe(
        v.union([httpUrl, v.literal("")], "must be an http or https URL."),
        v.description("The API's URL, in place of the document's servers; empty for none (hub only)"),
      ),
    ),
    filters: v.optional(
      v.pipe(
        v.array(filter),
        v.maxLength(500, "must be at most 500."),
        v.description("Which operations become tools (hub only)"),
      ),
    ),
    headers: v.optional(headersSchema),
    useRelay: v.optional(v.boolean()),
  },
  needsEither: ["swaggerUrl", "swaggerContent"],
  kept: ["baseUrl", "filters", "headers"],
  hubOnly: ["baseUrl", "filters"],
  template: { swaggerUrl: "https://example.com/openapi.json", headers: "{}", useRelay: false },
  example: "--name Pets --spec-url https://example.com/openapi.json --filter tag:pets",
  flags: {
    "spec-url": { type: "string", field: "swaggerUrl", valueHint: "url", description: "Where the OpenAPI document is" },
    "spec-file": {
      type: "string",
      field: "swaggerContent",
      valueHint: "path",
      description: "The document as a JSON or YAML file; - is stdin",
    },
    "spec-root": {
      type: "string",
      valueHint: "dir",
      description: "The folder whose files --spec-file may refer to (default: its own)",
    },
    "base-url": { type: "string", valueHint: "url", description: "The API's URL, in place of the document's servers" },
    filter: {
      type: "string",
      multiple: true,
      field: "filters",
      valueHint: "expr",
      description: "tag:, path:, method: or operation: and a glob; ! in front excludes",
    },
    ...httpFlags,
  },
  // The command line reads --spec-file into swaggerContent: the console, which shares this file, has no files.
  fromFlags: (flags) => ({
    swaggerUrl: flags["spec-url"],
    baseUrl: flags["base-url"],
    filters: flags.filter?.length ? flags.filter : undefined,
    headers: headersFromFlags(flags.header),
    useRelay: flags["use-relay"],
  }),
  fromServer: (server) => ({
    swaggerUrl: server.swaggerUrl,
    baseUrl: server.baseUrl,
    filters: server.filters,
    headers: server.environmentVariables,
    useRelay: server.useRelay,
  }),
  toServer: (settings) => ({
    swaggerUrl: settings.swaggerUrl,
    baseUrl: settings.baseUrl,
    filters: settings.filters,
    environmentVariables: JSON.stringify(settings.headers ?? {}),
    useRelay: settings.useRelay ?? false,
  }),
});
