import { type Process, type ProcessBody, processBody, processRoutes } from "../../api/routes/processes.ts";
import { validate } from "../../api/schema.ts";
import { maskSecrets } from "../../api/secrets.ts";
import { secretsLostBy, settingsToSend } from "../servers/checks.ts";
import { sameName } from "../servers/read.ts";
import { mapReply, prepareWrite } from "../servers/write.ts";
import { statusOf, toEntry } from "./compare.ts";
import type { Section } from "./section.ts";

/** The values of fields that an entry leaves out. The schemas, timeout and working directory are kept. */
const clearedFields = { description: "", arguments: [], environmentVariables: {} };

export const processes: Section<Process> = {
  key: "processes",
  noun: "process",
  // A tenant's processes are published packages, which no file here can describe.
  list: async ({ client, folderKey, processes }) => (client.target === "hub" ? processes.in(folderKey) : undefined),
  nameOf: ({ Name }) => Name,
  describe: async (_, process) => toEntry(definitionOf(process)),

  async plan({ client, folderKey }, entry, rows) {
    const given = validate(processBody, entry);
    const { name } = given;
    const stored = rows.find(({ Name }) => sameName(Name, name));
    const before = stored && definitionOf(stored);
    const body = settingsToSend({ ...clearedFields, ...given }, before);
    const write = stored
      ? prepareWrite(client, processRoutes.update, { params: { key: stored.Key }, body }, maskSecrets(body))
      : prepareWrite(client, processRoutes.create, { folderKey, body }, maskSecrets(body));
    const step = { name, write: mapReply(write, (reply) => ({ warnings: reply?.Warnings })) };
    if (!before) return { ...step, status: "created" };
    const after = { ...before, ...body };
    return { ...step, status: statusOf(before, after), lostSecrets: secretsLostBy({ before, after }) };
  },

  deletion: ({ client }, { Key }) => prepareWrite(client, processRoutes.delete, { params: { key: Key } }),
};

function definitionOf({ Definition }: Process): ProcessBody {
  return validate(processBody, Definition);
}
