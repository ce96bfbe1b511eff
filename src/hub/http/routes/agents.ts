import { maskCard } from "../../../api/agent-card.ts";
import type { Agent, agentRoutes } from "../../../api/routes/agents.ts";
import { maskSecrets } from "../../../api/secrets.ts";
import type { Caller } from "../../access/caller.ts";
import { createAgent, newOrigins, refreshCard, updateAgent } from "../../agents/save.ts";
import { findFolder } from "../../folders/folders.ts";
import { type HealthReporter, healthReporter } from "../../gateway/health/report.ts";
import type { Hub } from "../../hub.ts";
import { gatewayCard } from "../../registry/agent-card.ts";
import {
  a2aUrlOf,
  deleteAgent,
  findAgent,
  listAgents,
  noSuchAgent,
  type StoredAgent,
  urlsOf,
} from "../../registry/agents.ts";
import { bySlugOrName } from "../../registry/registrations.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";
import { refuseStale } from "./handler.ts";

export const agents: Handlers<typeof agentRoutes> = {
  async list({ hub, store, caller, folders, query: { search = "", skip = 0, top = Infinity } }) {
    const all = await listAgents(store, await folders());
    const found = all.filter(({ name, slug }) =>
      [name, slug].some((text) => foldName(text).includes(foldName(search))),
    );
    const page = found.slice(skip, skip + top);
    await hub.storeObservations();
    const healthOf = await healthReporter(hub, caller, page);
    const value = await Promise.all(page.map((agent) => toAgent(hub, caller, agent, healthOf)));
    return { value, count: found.length };
  },

  async get({ hub, store, caller, folders, params }) {
    const all = await listAgents(store, await folders());
    const found = bySlugOrName(all, params.slug);
    if (!found) throw noSuchAgent(params.slug, all);
    await hub.storeObservations();
    return toAgent(hub, caller, found);
  },

  create: async ({ hub, caller, folder, body }) =>
    toAgent(hub, caller, await createAgent(hub, caller, folder().id, body)),

  async update({ hub, store, caller, folder, params, query, body, request }) {
    const stored = await findAgent(store, folder().id, params.slug);
    refuseStale(request, stored);
    const agent = await updateAgent(hub, caller, stored, body, { fetchesCard: query.fetchCard === "true" });
    const warning = "The card is still the one from the earlier URL. Run refresh-card to fetch the new one.";
    return { ...(await toAgent(hub, caller, agent)), warnings: agent.settings.isCardStale ? [warning] : undefined };
  },

  delete: async ({ store, caller, folder, params }) =>
    deleteAgent(store, caller, await findAgent(store, folder().id, params.slug)),

  async refreshCard({ hub, caller, folder, params }) {
    const stored = await findAgent(hub.store, folder().id, params.slug);
    const agent = await refreshCard(hub, caller, stored);
    const added = newOrigins(stored.settings, urlsOf(agent.settings)).join(", ");
    const warnings = added ? [`The card now sends calls, with the agent's headers, to ${added}.`] : undefined;
    return { ...(await toAgent(hub, caller, agent)), warnings };
  },
};

async function toAgent(hub: Hub, caller: Caller, agent: StoredAgent, healthOf?: HealthReporter): Promise<Agent> {
  const { store } = hub;
  const {
    lastFailure: _,
    status: __,
    ...health
  } = await (healthOf ?? (await healthReporter(hub, caller, [agent])))(agent);
  const { settings, folderKey, connectionId, ...shown } = agent;
  const { agentCardUrl, headers = {} } = maskSecrets(settings);
  const folder = await findFolder(store, "id", folderKey);
  const a2aUrl = await a2aUrlOf(store, agent);
  const seesDetails = caller.may("seeDetails", folderKey);
  return {
    ...shown,
    ...health,
    a2aUrl,
    folder: { key: folderKey, displayName: folder.name, fullyQualifiedName: folder.path },
    useRelay: settings.useRelay ?? false,
    ...(seesDetails && {
      agentCardUrl,
      headers: JSON.stringify(headers),
      connectionId,
      isCardStale: settings.isCardStale,
    }),
    cachedAgentCard: seesDetails ? maskCard(settings.card) : gatewayCard(settings.card, a2aUrl),
  };
}
