// Translates message bodies between the eras. A caller of the server's own era gets them unchanged.

import type { Client, ServerDescription } from "../call.ts";
import { Json } from "../json.ts";
import { codeOf, errorCodes, type Reply, withMeta } from "../message.ts";
import { type Era, legacyVersions, logLevels, metaKeys, modernVersion, withoutTasks } from "../revisions.ts";

const cacheable = /^(server\/discover|(tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;

/** Advertises only what can be relayed: a server shows its tasks to whoever asks, so users cannot share them. */
function capabilitiesFor(era: Era, server: ServerDescription, spansUsers: boolean): Json {
  const { capabilities } = server;
  return era === server.era && !spansUsers ? capabilities : withoutTasks(capabilities);
}

export function wantsLog({ logLevel }: Client, params: Json): boolean {
  return logLevels.indexOf(params.get("level")?.string ?? "") >= logLevels.indexOf(logLevel ?? "");
}

export function initializeResult(version: string, server: ServerDescription, spansUsers: boolean): Json {
  const capabilities = capabilitiesFor("legacy", server, spansUsers);
  return Json.of({ protocolVersion: version, capabilities, serverInfo: server.info }).with(
    Object.fromEntries(server.rest.members),
  );
}

export function discoverResult(server: ServerDescription, spansUsers: boolean): Json {
  const capabilities = capabilitiesFor("modern", server, spansUsers);
  return server.rest.with({ supportedVersions: [modernVersion, ...legacyVersions], capabilities });
}

export function forModernCaller(method: string, reply: Reply, server?: ServerDescription): Reply {
  if (reply.error) {
    const code = codeOf(reply);
    if (code === errorCodes.legacyResourceNotFound) return recoded(reply.error, errorCodes.invalidParams);
    return code === errorCodes.legacyUrlElicitationRequired ? recoded(reply.error, errorCodes.internalError) : reply;
  }
  const { result } = reply;
  const resultType = result.get("resultType")?.string ?? "complete";
  // The gateway requires authentication, so even a public result must not go into a shared cache.
  const caching = resultType === "complete" &&
    cacheable.test(method) && { ttlMs: result.get("ttlMs") ?? 0, cacheScope: "private" };
  const meta = result.get("_meta") ?? Json.empty;
  const _meta = meta.with({ [metaKeys.serverInfo]: meta.get(metaKeys.serverInfo) ?? server?.info });
  return { result: result.with({ resultType, ...caching, _meta }) };
}

export function forLegacyCaller(method: string, reply: Reply): Reply {
  if (!reply.result?.get("resultType")) return reply;
  const result = withMeta(reply.result, { [metaKeys.serverInfo]: undefined }).with({
    resultType: undefined,
    ttlMs: undefined,
    cacheScope: undefined,
  });
  if (method === "tools/call") return { result: withObjectOutput(result) };
  if (method !== "tools/list") return { result };
  return { result: result.with({ tools: result.get("tools")?.items.map(withObjectSchema) }) };
}

/** Legacy clients refuse structured output that is not an object, so they get it as text. */
function withObjectOutput(result: Json): Json {
  const structured = result.get("structuredContent");
  if (!structured || structured.isObject) return result;
  const content = result.get("content")?.items ?? [];
  const isRepeated = content.some((part) => part.get("text")?.string === structured.text);
  const added = isRepeated ? [] : [{ type: "text", text: structured.text }];
  return result.with({ structuredContent: undefined, content: [...content, ...added] });
}

function withObjectSchema(tool: Json): Json {
  const schema = tool.get("outputSchema");
  return !schema || schema.get("type")?.string === "object" ? tool : tool.with({ outputSchema: undefined });
}

/** Links came with 2025-06-18. An older client would refuse the whole result over one, so it gets their text. */
export function withoutResourceLinks(reply: Reply): Reply {
  const parts = reply.result?.get("content")?.items ?? [];
  const isLink = (part: Json): boolean => part.get("type")?.string === "resource_link";
  if (!reply.result || !parts.some(isLink)) return reply;
  const content = parts.map((part) => (isLink(part) ? { type: "text", text: part.text } : part));
  return { result: reply.result.with({ content }) };
}

function recoded(error: Json, code: number): Reply {
  return { error: error.with({ code }) };
}
