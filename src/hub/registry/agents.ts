import type { Card } from "../../api/agent-card.ts";
import type { Pairs } from "../../api/pairs.ts";
import { agentHub } from "../../api/route.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { rowsIn, type StoredFolder } from "../folders/folders.ts";
import { configuration } from "../store/settings.ts";
import type { Actor, Store } from "../store/store.ts";
import { foldName, type Tables } from "../store/tables.ts";
import { endpointsOf } from "./agent-card.ts";
import { type Destination, deleteRegistration, openRegistration, type StoredRegistration } from "./registrations.ts";

export interface StoredAgent extends StoredRegistration<AgentSettings> {
  updatedBy: string;
}

export interface AgentSettings extends Destination {
  agentCardUrl?: string;
  headers?: Pairs;
  card: Card;
  /** The card came from an earlier URL, so its endpoints must not get the current credentials. */
  isCardStale?: boolean;
}

/** The URLs whose origins get the agent's credentials, with the one that a new connection is bound to first. */
export function urlsOf({ agentCardUrl, card, isCardStale }: Omit<AgentSettings, "trustedHosts">): string[] {
  const endpoints = isCardStale ? [] : endpointsOf(card).map(({ url }) => url);
  return agentCardUrl ? [...endpoints, agentCardUrl] : endpoints;
}

export async function a2aUrlOf(store: Store, { folderKey, slug }: StoredAgent): Promise<string> {
  return `${(await configuration(store)).baseUrl}${agentHub}/a2a/remote/${folderKey}/${slug}`;
}

export async function listAgents(store: Store, folders: StoredFolder[]): Promise<StoredAgent[]> {
  const rows = await rowsIn(store.db, "agents", folders);
  rows.sort((a, b) => (`${a.slug_key} ${a.id}` < `${b.slug_key} ${b.id}` ? -1 : 1));
  return Promise.all(rows.map((row) => fromRow(store, row)));
}

export async function agentById(store: Store, id: string): Promise<StoredAgent | undefined> {
  const row = await store.db.selectFrom("agents").selectAll().where("id", "=", id).executeTakeFirst();
  return row && fromRow(store, row);
}

/** As of the present configuration. */
export function currentAgent(store: Store, id: string): Promise<StoredAgent | undefined> {
  return store.cached(`agent ${id}`, () => agentById(store, id));
}

export async function findAgent(store: Store, folderKey: string, slug: string): Promise<StoredAgent> {
  const inFolder = store.db.selectFrom("agents").where("folder_key", "=", folderKey);
  const row = await inFolder.selectAll().where("slug_key", "=", foldName(slug)).executeTakeFirst();
  if (row) return fromRow(store, row);
  throw noSuchAgent(slug, await inFolder.select("slug").limit(2000).execute());
}

export function noSuchAgent(slug: string, others: { slug: string }[]): Failure {
  const slugs = others.map((other) => other.slug);
  return new Failure("not_found", `There is no A2A agent '${slug}' in this folder.${didYouMean(slug, slugs)}`, {
    instructions: "See 'uip agenthub remote-a2a-agent list'.",
  });
}

export function deleteAgent(store: Store, actor: Actor, { id, slug, folderKey }: StoredAgent): Promise<void> {
  return store.change(actor, { action: "agent.delete", target: slug, folderKey }, ({ db }) =>
    deleteRegistration(db, "agents", id),
  );
}

async function fromRow(store: Store, row: Tables["agents"]): Promise<StoredAgent> {
  return {
    ...(await openRegistration<AgentSettings>(store, "agents", row)),
    updatedBy: row.updated_by,
  };
}
