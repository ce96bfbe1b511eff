import { remedy } from "../../api/remedies.ts";
import type { ToolDifference } from "../../api/routes/gateway.ts";
import { serverTypes } from "../../api/server-types/index.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { differences, type ToolDefinition } from "../../mcp/tools.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import type { JobData, JobEnd } from "../jobs/records.ts";
import type { JobRun } from "../jobs/runner.ts";
import { changedMeanwhile } from "../registry/registrations.ts";
import { type StoredServer, serverById } from "../registry/servers.ts";
import { readTools, replaceUnreviewed, type StoredTool, storedTools, type ToolDraft } from "../registry/tools.ts";
import { storeDerived } from "../servers/save.ts";
import { adapterFor } from "../servers/types/index.ts";
import type { Derived } from "../servers/types/server-type.ts";
import type { AuditEvent } from "../store/audit.ts";
import { Gateway } from "./gateway.ts";

/** Derives a server's tools again. If that fails, the old ones stay. With a `digest`, only those differences are accepted. */
export async function refreshTools(
  hub: Hub,
  caller: Caller,
  server: StoredServer,
  { signal, digest }: { signal?: AbortSignal; digest?: string } = {},
): Promise<{ tools: StoredTool[]; warnings?: string[] }> {
  signal?.throwIfAborted();
  const stopped = new Promise<never>((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
  const derived = await Promise.race([derive(hub, caller, server), stopped]);
  if (digest && digest !== digestOf(compare(await storedTools(hub.store, server), derived.tools))) {
    const review = remedy({ kind: "review-tools", slug: server.slug, folderKey: server.folderKey });
    throw new Failure("stale", "The tools have changed again.", review);
  }
  const event: AuditEvent = { action: "server.refresh-tools", target: server.slug, folderKey: server.folderKey };
  const tools = await hub.store.change(caller, event, async (transaction) => {
    const { db } = transaction;
    // What was derived from earlier settings must not overwrite what an update has stored since.
    const unchanged = db.selectFrom("servers").select("id").where("id", "=", server.id).where("etag", "=", server.etag);
    if (!(await unchanged.executeTakeFirst())) throw changedMeanwhile(server.slug);
    // A host asks for a refresh whenever it connects, so no editor has looked at what that brings.
    if (derived.tools && serverTypes[server.type].registersItself && !server.pinTools)
      await replaceUnreviewed(db, server.id, derived.tools);
    else await storeDerived(transaction, server.id, derived);
    return readTools(db, server.id);
  });
  return { tools, warnings: derived.warnings?.length ? derived.warnings : undefined };
}

/** The work of a `refresh` job. */
export async function runRefresh({ hub, caller, job, signal }: JobRun): Promise<JobEnd> {
  const server = await serverById(hub.store, job.target_id);
  if (!server) throw new Failure("not_found", "The server has been deleted.");
  const { input } = await hub.store.unseal<JobData>("jobs", job);
  const { tools } = await refreshTools(hub, caller, server, { signal, digest: input && JSON.parse(input).digest });
  return { state: "Successful", output: JSON.stringify({ toolCount: tools.length }) };
}

/** What a refresh would change. */
export async function diffTools(hub: Hub, caller: Caller, server: StoredServer): Promise<ToolDifference[]> {
  return compare(await storedTools(hub.store, server), (await derive(hub, caller, server)).tools);
}

/** The order in which a server lists its tools does not count. */
export function digestOf(changes: ToolDifference[]): string {
  const lines = changes.map((change) => JSON.stringify(change)).sort();
  return Bun.CryptoHasher.hash("sha256", lines.join("\n"), "hex");
}

function compare(stored: ToolDraft[], derived: ToolDraft[] = []): ToolDifference[] {
  const definitionsOf = (tools: ToolDraft[]): ToolDefinition[] => tools.map(({ definition }) => definition);
  return differences(definitionsOf(stored), definitionsOf(derived));
}

async function derive(hub: Hub, caller: Caller, server: StoredServer): Promise<Derived> {
  const adapter = await adapterFor(server.type);
  if (adapter.refresh) return adapter.refresh({ hub, server, caller });
  const definitions = await hub.service(Gateway).liveTools(server, caller);
  return { tools: definitions.map((definition) => ({ definition })) };
}
