import type * as v from "valibot";
import { type Card, maskCard } from "../../api/agent-card.ts";
import type { agentChange } from "../../api/routes/agents.ts";
import { slugFor } from "../../api/schema.ts";
import { secretsIn } from "../../api/secrets.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { mask } from "../../diagnostics/scrub.ts";
import { Scrubber } from "../../mcp/scrubber.ts";
import type { Caller } from "../access/caller.ts";
import { credentialedFetch } from "../connections/credentials.ts";
import {
  chooseConnection,
  chosenConnection,
  isBoundTo,
  refuseMoveWithUserConnections,
} from "../connections/default-connection.ts";
import type { Hub } from "../hub.ts";
import { approveUrls, extendsTrust } from "../outbound/destination.ts";
import { endpointsOf } from "../registry/agent-card.ts";
import { type AgentSettings, findAgent, type StoredAgent, urlsOf } from "../registry/agents.ts";
import { fetchCard, noEndpoint } from "../registry/fetch-card.ts";
import { changedMeanwhile, changedNow, mergeWithStored, refuseTakenSlug } from "../registry/registrations.ts";
import { type AuditEvent, changedFields } from "../store/audit.ts";
import type { Store } from "../store/store.ts";
import { foldName } from "../store/tables.ts";

type Payload = v.InferOutput<typeof agentChange> & { slug?: string };

type Draft = Omit<StoredAgent, "etag" | "createdAt" | "createdBy" | "updatedAt" | "updatedBy">;

/** A card at a URL is fetched at once. If that fails, nothing is stored. */
export async function createAgent(hub: Hub, caller: Caller, folderKey: string, given: Payload): Promise<StoredAgent> {
  const { name = "", description = "", isActive = true, agentCardUrl, agentCardJson } = given;
  if (!agentCardUrl && !agentCardJson) throw invalidField("agentCardUrl", "is required, or else agentCardJson.");
  const named = { id: crypto.randomUUID(), folderKey, slug: slugFor(name, given.slug), name, description, isActive };
  await refuseTakenSlug(hub.store.db, "agents", folderKey, named.slug);
  let settings = await prepareSettings(hub.store, caller, given);
  if (agentCardUrl) {
    // A connection may be bound to an endpoint that only the card names. So use it for this fetch if its origin
    // matches, and check it in full below.
    const chosen = await chosenConnection(hub.store, caller, given, undefined);
    const isNear = chosen && originOf(chosen.url) === originOf(agentCardUrl);
    const draft = { ...named, settings, connectionId: isNear ? chosen.id : undefined };
    settings = await withFetchedCard(hub, caller, draft, isNear ? [chosen.url] : []);
  }
  const connectionId = await chooseConnection(hub.store, caller, given, urlsOf(settings), undefined);
  return write(hub.store, caller, { ...named, settings, connectionId });
}

/**
 * Does not contact the agent, unless `fetchesCard` is set and the card's URL is new. Then a failed fetch stores
 * nothing.
 */
export async function updateAgent(
  hub: Hub,
  caller: Caller,
  stored: StoredAgent,
  given: Payload,
  { fetchesCard = false } = {},
): Promise<StoredAgent> {
  const { store } = hub;
  const settings = await prepareSettings(store, caller, given, stored.settings);
  const { name = stored.name, description = "", isActive = stored.isActive } = given;
  const connectionId = await chooseConnection(store, caller, given, urlsOf(settings), stored);
  const draft = { ...stored, name, description, isActive, settings, connectionId };
  const isMove = newOrigins(stored.settings, urlsOf(settings)).length > 0;
  if (fetchesCard && settings.isCardStale) {
    // The fetch may use the caller's own connection, which must not follow a move.
    if (isMove) await refuseMoveWithUserConnections(store.db, "agents", stored.id);
    draft.settings = await withFetchedCard(hub, caller, draft, []);
  }
  return write(store, caller, draft, stored, isMove);
}

export async function refreshCard(hub: Hub, caller: Caller, stored: StoredAgent): Promise<StoredAgent> {
  return write(hub.store, caller, { ...stored, settings: await withFetchedCard(hub, caller, stored, []) }, stored);
}

/** The origins of `urls` that did not get the agent's credentials before. */
export function newOrigins(before: AgentSettings, urls: string[]): string[] {
  const known = urlsOf(before).map(originOf);
  return [...new Set(urls.map(originOf))].filter((origin) => !known.includes(origin));
}

async function prepareSettings(
  store: Store,
  caller: Caller,
  given: Payload,
  stored?: AgentSettings,
): Promise<AgentSettings> {
  const { agentCardUrl, agentCardJson, headers, useRelay = stored?.useRelay ?? false } = given;
  if (agentCardUrl && agentCardJson) throw invalidField("agentCardJson", "cannot go with an agentCardUrl.");
  const card = agentCardJson ? cardIn(agentCardJson, stored?.card) : (stored?.card ?? {});
  const named = agentCardJson ? urlsOf({ card }) : agentCardUrl ? [agentCardUrl] : [];
  const isMove = stored && newOrigins(stored, named).length > 0;
  const kept = agentCardJson ? ["headers"] : ["headers", "agentCardUrl"];
  const fields = { ...mergeWithStored({ agentCardUrl, headers }, stored, kept, isMove), useRelay, card };

  const url = fields.agentCardUrl;
  if (stored && url && url === stored.agentCardUrl && useRelay === stored.useRelay) return { ...stored, ...fields };
  const before = stored && { ...stored, urls: stored.agentCardUrl ? [] : urlsOf(stored) };
  const urls = url ? [url] : urlsOf({ card });
  const trustedHosts = await approveUrls(
    store,
    caller.may("trustPrivateAddresses"),
    url ? "agentCardUrl" : "agentCardJson",
    { urls, useRelay },
    before,
  );
  const isSameAgent = url && stored?.agentCardUrl && isBoundTo(stored.agentCardUrl, [url]);
  return { ...fields, trustedHosts, isCardStale: url ? !isSameAgent || stored?.isCardStale : undefined };
}

/** A card that is given back as it was read keeps the secrets in its URLs. */
function cardIn(json: string, stored: Card | undefined): Card {
  const card: Card = JSON.parse(json);
  if (stored && Bun.deepEquals(card, maskCard(stored))) return stored;
  const urls = endpointsOf(card).map(({ url }) => url);
  if (urls.length === 0) throw invalidField("agentCardJson", noEndpoint);
  if (urls.some((uri) => secretsIn({ uri }).some(({ value }) => value === mask))) {
    throw invalidField(
      "agentCardJson",
      `has ${mask} in a URL, and differs from the stored card.`,
      "Give the real value.",
    );
  }
  return card;
}

async function withFetchedCard(hub: Hub, caller: Caller, agent: Draft, alsoAt: string[]): Promise<AgentSettings> {
  const { settings } = agent;
  const { agentCardUrl, useRelay } = settings;
  if (!agentCardUrl) {
    const instructions = "Update it with --agent-card-json, or give it an --agent-card-url.";
    throw invalidField(
      "agentCardUrl",
      `'${agent.slug}' was given its card as JSON, so there is none to fetch.`,
      instructions,
    );
  }
  const owner = { ...agent, kind: "agents" } as const;
  const { fetch, secrets } = await credentialedFetch(hub, caller, owner, settings, [...urlsOf(settings), ...alsoAt]);
  const fetched = await fetchCard(fetch, agentCardUrl);
  // The URLs are not scrubbed: calls may need a key in them, and callers see the hub's URLs instead.
  const { url, supportedInterfaces, additionalInterfaces } = fetched;
  const card = { ...new Scrubber(secrets).data(fetched), url, supportedInterfaces, additionalInterfaces };

  const ownHost = settings.trustedHosts.filter((host) => host === new URL(agentCardUrl).hostname);
  const isInside = await extendsTrust(settings, agentCardUrl);
  const urls = urlsOf({ card });
  const named = await approveUrls(hub.store, isInside, "agentCardUrl", { urls, useRelay });
  return { ...settings, card, isCardStale: undefined, trustedHosts: [...new Set([...ownHost, ...named])] };
}

async function write(
  store: Store,
  caller: Caller,
  draft: Draft,
  stored?: StoredAgent,
  isMove = false,
): Promise<StoredAgent> {
  if (stored && Bun.deepEquals(draft, stored)) return stored;
  const { id, folderKey, slug } = draft;
  const event: AuditEvent = {
    action: stored ? "agent.update" : "agent.create",
    target: slug,
    folderKey,
    fields: changedFields(stored, draft),
  };
  await store.change(caller, event, async ({ db, seal }) => {
    const row = {
      name: draft.name,
      description: draft.description,
      is_active: Number(draft.isActive),
      connection_id: draft.connectionId ?? null,
      sealed: await seal("agents", id, draft.settings),
      ...changedNow(),
      updated_by: caller.userId,
    };
    if (stored) {
      if (isMove) await refuseMoveWithUserConnections(db, "agents", id);
      const update = db.updateTable("agents").set(row).where("id", "=", id).where("etag", "=", stored.etag);
      if ((await update.returning("id").execute()).length === 0) throw changedMeanwhile(slug);
      return;
    }
    await refuseTakenSlug(db, "agents", folderKey, slug);
    const place = { id, folder_key: folderKey, slug, slug_key: foldName(slug) };
    await db
      .insertInto("agents")
      .values({ ...row, ...place, created_at: row.updated_at, created_by: caller.userId })
      .execute();
  });
  return findAgent(store, folderKey, slug);
}

function originOf(url: string): string {
  return new URL(url).origin;
}
