import { type Agent, agentRoutes, newAgent } from "../../api/routes/agents.ts";
import { slugFor, validate } from "../../api/schema.ts";
import { hasCode } from "../../diagnostics/failure.ts";
import { listAgents, prepareAgentCreate, prepareAgentUpdate, settingsOfAgent } from "../servers/agents.ts";
import { secretsLostBy } from "../servers/checks.ts";
import { sameName } from "../servers/read.ts";
import { prepareWrite } from "../servers/write.ts";
import { statusOf, toEntry, withConnection } from "./compare.ts";
import type { Section } from "./section.ts";

/** The values of fields that an entry leaves out. */
const clearedFields = { description: "", headers: {}, useRelay: false };

export const agents: Section<Agent> = {
  key: "agents",
  noun: "agent",
  // Automation Suite has no agents, and says so with a 404.
  list: (context) =>
    listAgents(context).catch((error) =>
      hasCode(error, "not_found", "not_supported") ? undefined : Promise.reject(error),
    ),
  nameOf: ({ slug }) => slug,
  describe: async (_, agent) => toEntry({ name: agent.name, slug: agent.slug, ...settingsOfAgent(agent) }),

  async plan(context, entry, rows) {
    const { slug: givenSlug, ...given } = validate(newAgent, entry);
    const slug = slugFor(given.name, givenSlug);
    const stored = rows.find((agent) => sameName(agent.slug, slug));
    if (!stored) return { name: slug, status: "created", write: prepareAgentCreate(context, { slug, ...given }) };
    const write = await prepareAgentUpdate(context, stored, { ...clearedFields, ...given });
    const status = statusOf(...withConnection(write.change, stored.connectionId));
    return { name: slug, status, write, lostSecrets: secretsLostBy(write.change) };
  },

  deletion: ({ client, folderKey }, { slug }) =>
    prepareWrite(client, agentRoutes.delete, { folderKey, params: { slug } }),
};
