import type { ServerTypeName } from "../../api/server-types/index.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { spawnChild } from "../../children/spawn.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { scrub } from "../../diagnostics/scrub.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import { Scrubber } from "../../mcp/scrubber.ts";
import type { ToolDefinition } from "../../mcp/tools.ts";
import { SharedOffer } from "../../mcp/upstream/offers.ts";
import { openProgram, openRemote } from "../../mcp/upstream/open.ts";
import { Supervisor } from "../../mcp/upstream/supervisor.ts";
import { skippedScriptsAdvice } from "../../packages/manifest.ts";
import type { Caller } from "../access/caller.ts";
import { isUsableTool } from "../gateway/health/tool-watch.ts";
import { limitsIn } from "../gateway/pool.ts";
import { readCatalog } from "../gateway/toolsets/catalog-reader.ts";
import type { Hub } from "../hub.ts";
import { findPackage } from "../packages/records.ts";
import type { Catalog } from "../registry/catalogs.ts";
import { mergeWithStored } from "../registry/registrations.ts";
import type { StoredServer } from "../registry/servers.ts";
import { adapterFor } from "../servers/types/index.ts";
import { settings as hubSettings } from "../store/settings.ts";

/** A server that is not stored. Its `id` names the directories that it gets, which the caller keeps or removes. */
interface Candidate extends Pick<StoredServer, "id" | "folderKey" | "slug" | "isolation"> {
  type: ServerTypeName;
  fields: Payload;
  /** The server that it would replace. */
  stored?: StoredServer;
}

/** Starts a server once, outside the pool, and gives what it lists. If it fails, the Failure has its stderr. */
export async function tryServer(
  hub: Hub,
  caller: Caller,
  { fields: given, stored, ...candidate }: Candidate,
  signal: AbortSignal,
): Promise<{ tools: ToolDefinition[]; catalog: Catalog }> {
  const adapter = await adapterFor(candidate.type);
  const fields = mergeWithStored(given, undefined);
  const prepared = await adapter.prepareSettings?.({ hub, caller, ...candidate, given, fields, stored });
  const server = { ...candidate, settings: prepared?.settings ?? fields } as StoredServer;
  const spec = await adapter.upstreamSpec({ hub, caller, server });
  if (spec.via !== "child" && spec.via !== "http") throw new Error(`A ${candidate.type} server cannot be tried.`);

  const scrubber = new Scrubber();
  scrubber.add((spec.via === "child" ? spec.launch : spec).secrets ?? []);
  const limits = limitsIn(await hubSettings(hub.store));
  const client = {
    capabilities: new SharedOffer(candidate.isolation === "shared").capabilities.with({ roots: undefined }),
  };
  const supervisor = new Supervisor({
    open: (owner) =>
      spec.via === "http"
        ? openRemote(spec, { owner, client })
        : openProgram(async () => spawnChild(spec.launch), { owner, client }),
    limits: () => limits,
    log: { ...hub.log, debug: (text) => hub.log.debug(`${candidate.slug}: ${scrub(text, scrubber.secrets)}`) },
  });
  signal.throwIfAborted();
  signal.addEventListener("abort", () => void supervisor.close());
  try {
    const tools = await supervisor.use((upstream) => upstream.tools.current());
    const usable = tools.values().filter(isUsableTool);
    const catalog = await supervisor
      .use((upstream) => readCatalog(upstream.description, (call) => upstream.call(call), scrubber))
      // Toolsets can do without it until the server is first called.
      .catch(() => ({}));
    return { tools: [...usable].map((tool) => scrubber.json(tool).toData() as ToolDefinition), catalog };
  } catch (error) {
    if (!(error instanceof UpstreamFailure)) throw error;
    const advice = [prepared?.warnings, error.details.instructions, await adviceFor(hub, server)];
    throw new Failure(error.code, scrub(error.message, scrubber.secrets), {
      ...error.details,
      instructions: advice.flat().filter(Boolean).join(" "),
    });
  } finally {
    await supervisor.close();
  }
}

async function adviceFor({ store }: Hub, { settings }: StoredServer): Promise<string> {
  const used = settings.package as { integrity: string } | undefined;
  if (!used) return "Nothing was changed.";
  const { manifest } = await findPackage(store.db, used.integrity);
  const mayNeedNode = manifest.server.type === "node" && settings.runtime !== "node";
  return [
    "Nothing was changed. It may need arguments (after --) or variables (--env).",
    skippedScriptsAdvice(manifest._meta?.uip?.skippedScripts),
    mayNeedNode && "If it needs Node itself, add --runtime node.",
  ]
    .filter(Boolean)
    .join(" ");
}
