import { toolsetRoutes } from "../../api/routes/toolsets.ts";
import { validate } from "../../api/schema.ts";
import { newToolset, type Toolset, type ToolsetChange, toolsetDefaults } from "../../api/toolset.ts";
import { sameName } from "../servers/read.ts";
import { prepareWrite } from "../servers/write.ts";
import { isEquivalent } from "./compare.ts";
import type { Section } from "./section.ts";

export const toolsets: Section<Toolset> = {
  key: "toolsets",
  noun: "toolset",
  list: async ({ client, folderKey }) =>
    client.target === "hub" ? client.send(toolsetRoutes.list, { folderKey }) : undefined,
  nameOf: ({ slug }) => slug,
  describe: async (_, toolset) => ({ slug: toolset.slug, ...settingsOf(toolset) }),

  async plan({ client, folderKey }, entry, rows) {
    const { slug, ...given } = validate(newToolset, entry);
    const body = { ...toolsetDefaults, ...given };
    const stored = rows.find((toolset) => sameName(toolset.slug, slug));
    if (!stored) {
      const whole = { slug, ...body };
      const write = prepareWrite(client, toolsetRoutes.create, { folderKey, body: whole }, whole);
      return { name: slug, status: "created", write };
    }
    const input = { folderKey, params: { slug }, ifMatch: stored.etag, body };
    const status = isEquivalent(settingsOf(stored), body) ? "unchanged" : "updated";
    return { name: slug, status, write: prepareWrite(client, toolsetRoutes.update, input, body) };
  },

  deletion: ({ client, folderKey }, { slug }) =>
    prepareWrite(client, toolsetRoutes.delete, { folderKey, params: { slug } }),
};

function settingsOf({ description, include, exclude, mode }: Toolset): ToolsetChange {
  return { description, include, exclude, mode };
}
