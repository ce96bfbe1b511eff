import { expect } from "bun:test";
import { clientObjections } from "../../scripts/client-rules.ts";
import { outboundFetch } from "../../src/net/outbound.ts";
import { callTool } from "../../src/openapi/call.ts";
import { type ToolOptions, toolsOf } from "../../src/openapi/tools.ts";
import { startApi } from "../support/api.ts";

export const v3 = (paths: object, rest = {}) => ({
  openapi: "3.0.3",
  servers: [{ url: "https://api.invalid" }],
  paths,
  ...rest,
});

export const v2 = (paths: object, rest = {}) => ({ swagger: "2.0", host: "api.invalid", paths, ...rest });

export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });

export const object = (properties: object, rest = {}) => ({ type: "object", properties, ...rest });

export const string = { type: "string" };

/** A document whose one operation posts this body. */
export const posting = (schema: object, schemas = {}, mediaType = "application/json", encoding = {}) =>
  v3(
    { "/things": { post: { requestBody: { required: true, content: { [mediaType]: { schema, encoding } } } } } },
    { components: { schemas } },
  );

/** The document's tools, which clients must accept. */
export function tools(document: any, options?: ToolOptions): any[] {
  const made = toolsOf(document, options).tools;
  expect(clientObjections(made.map(({ definition }) => definition))).toEqual([]);
  return made;
}

export const inputOf = (document: any, options?: ToolOptions) => tools(document, options)[0].definition.inputSchema;

/** Calls the document's first tool against a loopback API. `sent` is undefined if nothing arrived. */
export async function call(document: any, args: any = {}, reply?: () => Response) {
  using api = startApi(reply);
  const [tool] = tools(document, { baseUrl: api.url });
  const fetch = outboundFetch({ allowPrivate: () => true });
  const result: any = await callTool(
    tool,
    { args, signal: new AbortController().signal },
    { fetch, secrets: ["s3cret"], maxReplyBytes: 2 ** 20 },
  ).catch((error) => {
    // As the gateway shows a refusal.
    if (error.code !== "invalid_argument") throw error;
    return { content: [{ text: error.message }], isError: true };
  });
  return { result, text: result.content[0].text as string, sent: api.requests[0]! };
}
