import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  ErrorCode,
  type Implementation,
  McpError,
  type Notification,
  type Request,
  type Result,
  type ServerCapabilities,
} from "@modelcontextprotocol/sdk/types.js";
import { isRecord } from "../../formats/json.ts";
import { legacyVersions, metaKeys, modernVersion } from "../../mcp/revisions.ts";

// The SDK stops at 2025-11-25, but it needs no handshake before a request. So its handlers serve 2026-07-28 as well,
// given the fields and methods that are added here.

const unsupportedVersion = -32022;
const supportedVersions = [modernVersion, ...legacyVersions];
const uncached = { ttlMs: 0, cacheScope: "private" };

type Extra = Pick<RequestHandlerExtra<Request, Notification>, "requestId" | "signal" | "sendNotification">;

export class ModernSupport {
  constructor(
    private readonly info: Implementation,
    private readonly capabilities: ServerCapabilities,
  ) {}

  /** Runs `handle`, and gives its result the form of the request's revision. */
  async answer(request: Request, handle: () => Result | Promise<Result>): Promise<Result> {
    if (!isModern(request)) return handle();
    const result = await handle();
    const _meta = { ...result._meta, [metaKeys.serverInfo]: this.info };
    const isCacheable = request.method === "tools/list" || request.method === "server/discover";
    return { ...result, resultType: "complete", ...(isCacheable && uncached), _meta };
  }

  /** Serves the methods that the SDK does not know. */
  answerNewMethod(request: Request, extra: Extra): Promise<Result> {
    return this.answer(request, () => {
      if (request.method === "server/discover" && isModern(request))
        return { supportedVersions, capabilities: this.capabilities };
      if (request.method === "subscriptions/listen" && isModern(request)) return listen(extra);
      throw new McpError(ErrorCode.MethodNotFound, "Method not found");
    });
  }
}

/** Throws if the request names a revision in its `_meta` and cannot be served in it. */
function isModern({ params }: Request): boolean {
  const requested = params?._meta?.[metaKeys.version];
  if (requested === undefined) return false;
  if (requested !== modernVersion) {
    throw new McpError(unsupportedVersion, "Unsupported protocol version.", {
      supported: supportedVersions,
      requested,
    });
  }
  if (isRecord(params?._meta?.[metaKeys.capabilities])) return true;
  throw new McpError(ErrorCode.InvalidParams, `_meta needs ${metaKeys.capabilities}.`);
}

/** The one tool never changes, so the subscription is empty. It lasts until the client cancels it. */
async function listen({ requestId, signal, sendNotification }: Extra): Promise<Result> {
  const _meta = { [metaKeys.subscriptionId]: requestId };
  await sendNotification({ method: "notifications/subscriptions/acknowledged", params: { notifications: {}, _meta } });
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  return { _meta };
}
