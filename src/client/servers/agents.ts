import { maskCard } from "../../api/agent-card.ts";
import { type Agent, agentChange, agentRoutes } from "../../api/routes/agents.ts";
import { slugFor, validate } from "../../api/schema.ts";
import { maskSecrets, movesOrigin } from "../../api/secrets.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { withoutNulls } from "../../formats/json.ts";
import { pageSizeFor, readAllPages } from "../paging.ts";
import { refuseCarriedCredentials, refuseCarriedUserConnections, settingsToSend } from "./checks.ts";
import { type Settings, toWire } from "./dialect.ts";
import { type InFolder, requireSlugMatch } from "./read.ts";
import { mapReply, prepareWrite, type Update, type Write } from "./write.ts";

export async function listAgents({ client, folderKey }: InFolder, search?: string): Promise<Agent[]> {
  const agents = await readAllPages(async (skip, top) => {
    const { value } = await client.send(agentRoutes.list, { folderKey, query: { top, skip, search } });
    return { items: value };
  }, pageSizeFor(client));
  return agents.map(withoutNulls);
}

export async function readAgent(folder: InFolder, slug: string): Promise<Agent> {
  const answer = await folder.client.send(agentRoutes.get, { folderKey: folder.folderKey, params: { slug } });
  return requireSlugMatch("A2A agent", slug, answer, () => listAgents(folder));
}

export function prepareAgentCreate(folder: InFolder, given: Settings): Write<Agent> {
  const { client, folderKey } = folder;
  if ((given.agentCardUrl === undefined) === (given.agentCardJson === undefined)) {
    throw invalidField("agentCardUrl", "is required, or else agentCardJson, but not both.");
  }
  const name = String(given.name);
  const slug = slugFor(name, given.slug as string | undefined);
  const settings = settingsToSend({ ...given, slug });
  const body = { ...toWire(client, settings), name };
  const write = prepareWrite(client, agentRoutes.create, { folderKey, body }, toWire(client, masked(settings)));
  return mapReply(write, savedAgent(folder, slug));
}

/** Changes only what is given. */
export async function prepareAgentUpdate(folder: InFolder, agent: Agent, given: Settings): Promise<Update<Agent>> {
  const { client, folderKey } = folder;
  const { slug, etag, description } = agent;
  const before = settingsOfAgent(agent);
  // An inline card replaces the card's URL.
  const after = { ...before, ...(given.agentCardJson !== undefined && { agentCardUrl: undefined }), ...given };
  const change = { before, given, after };
  if (movesOrigin(before, change.after)) {
    refuseCarriedCredentials(change, agent.connectionId);
    await refuseCarriedUserConnections(folder, "agents", slug);
  }
  // The service keeps every field that is left out, except the description.
  const settings = settingsToSend(withoutNulls({ description, ...given }), before);
  const input = { folderKey, params: { slug }, body: toWire(client, settings), ifMatch: etag };
  const write = prepareWrite(client, agentRoutes.update, input, toWire(client, masked(settings)));
  return { ...mapReply(write, savedAgent(folder, slug)), change };
}

export function prepareCardRefresh(folder: InFolder, { slug }: Agent): Write<Agent> {
  const input = { folderKey: folder.folderKey, params: { slug } };
  return mapReply(prepareWrite(folder.client, agentRoutes.refreshCard, input, { slug }), savedAgent(folder, slug));
}

/** The payload that would leave an agent as it is. */
export function settingsOfAgent(agent: Agent): Settings {
  const { name, description, isActive, agentCardUrl, headers, useRelay } = agent;
  const agentCardJson = agentCardUrl ? undefined : agent.cachedAgentCard;
  return validate(
    agentChange,
    withoutNulls({
      name,
      description,
      isActive,
      agentCardUrl: agentCardUrl || undefined,
      agentCardJson,
      headers,
      useRelay,
    }),
  );
}

/** A tenant may answer a write with nothing. */
function savedAgent({ client, folderKey }: InFolder, slug: string): (reply: Agent | undefined) => Promise<Agent> {
  return async (reply) => withoutNulls(reply ?? (await client.send(agentRoutes.get, { folderKey, params: { slug } })));
}

function masked({ agentCardJson: json, ...settings }: Settings): Settings {
  return { ...maskSecrets(settings), agentCardJson: json && JSON.stringify(maskCard(JSON.parse(String(json)))) };
}
