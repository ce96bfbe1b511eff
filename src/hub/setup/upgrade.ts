import { labelOf, type Runtime } from "../../api/package.ts";
import type { Pairs } from "../../api/pairs.ts";
import type { Upgrade } from "../../api/routes/packages.ts";
import { command } from "../../api/server-types/command.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { differences } from "../../mcp/tools.ts";
import { programsOf } from "../../packages/manifest.ts";
import { removeWorkDirectories } from "../folders/work-directories.ts";
import type { PackagedProgram } from "../packages/programs.ts";
import { findPackage } from "../packages/records.ts";
import { saveCatalog } from "../registry/catalogs.ts";
import type { StoredServer } from "../registry/servers.ts";
import { readTools } from "../registry/tools.ts";
import { saveServer } from "../servers/save.ts";
import { type SetupContext, sensitiveValues, storeSecrets } from "./secrets.ts";
import { tryServer } from "./trial.ts";

interface UpgradeRequest {
  to: string;
  program?: string;
  userConfig?: Pairs;
  runtime?: Runtime;
}

/** Tries another package in directories of its own, where it cannot touch the server's data, and then switches to it. */
export async function upgradeServer(
  context: SetupContext,
  stored: StoredServer,
  request: UpgradeRequest,
): Promise<Omit<Upgrade, "server"> & { server: StoredServer; warnings?: string[] }> {
  const { hub, caller, signal } = context;
  const { slug, folderKey, isolation, description } = stored;
  const before = stored.settings as Partial<PackagedProgram>;
  const from = before.package;
  if (!from) throw new Failure("invalid_argument", `'${slug}' does not run a package, so it has none to upgrade.`);
  const integrity = request.to === "previous" ? before.previousPackage?.integrity : request.to;
  if (!integrity) throw new Failure("conflict", `'${slug}' has run nothing but ${labelOf(from)}.`);
  const { reference: to, manifest } = await findPackage(hub.store.db, integrity);
  if (to.name !== from.name) {
    throw new Failure("invalid_argument", `'${slug}' runs ${from.name}, and this is ${to.name}.`, {
      instructions: "Add it as a server of its own.",
    });
  }

  await using undo = new AsyncDisposableStack();
  const secrets = sensitiveValues(manifest, request.userConfig);
  const { userConfig } = await storeSecrets(context, slug, { userConfig: request.userConfig }, secrets, undo);
  const fields = {
    ...Object.fromEntries(Object.entries(before).filter(([field]) => field in command.fields)),
    command: request.program ?? successorOf(before.command, programsOf(manifest)),
    package: to,
    runtime: request.runtime ?? before.runtime,
    userConfig: userConfig ? { ...before.userConfig, ...userConfig } : before.userConfig,
  };
  const candidate = { id: crypto.randomUUID(), folderKey, slug, isolation, type: "command", fields, stored } as const;
  const { tools, catalog } = await tryServer(hub, caller, candidate, signal).finally(() =>
    removeWorkDirectories(hub, candidate.id),
  );
  const old = (await readTools(hub.store.db, stored.id)).map(({ definition }) => definition);
  signal.throwIfAborted();
  const payload = { ...fields, description };
  const saved = await saveServer(hub, { caller, folderKey, type: command, payload, stored, tried: { tools } });
  undo.move();
  await saveCatalog(hub.store, saved.server, caller.userId, catalog);
  return { ...saved, from, to, tools: differences(old, tools) };
}

function successorOf(program: string | undefined, programs: string[]): string | undefined {
  if (programs.length === 1) return programs[0];
  if (programs.some((one) => one === program)) return program;
  throw new Failure("invalid_argument", `That version has no program '${program}'. It has: ${programs.join(", ")}.`, {
    instructions: `Choose one with --bin, as in --bin ${programs[0]}.`,
  });
}
