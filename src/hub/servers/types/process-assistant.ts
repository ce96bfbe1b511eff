import { jobTools } from "../../jobs/process-jobs.ts";
import { folderTools } from "../../registry/process-tools.ts";
import type { ServerAdapter } from "./server-type.ts";

export default {
  async prepareSettings({ hub, folderKey, stored }) {
    // Pinned tools change only with a refresh.
    return { settings: {}, tools: stored?.pinTools ? undefined : await folderTools(hub.store.db, folderKey) };
  },

  refresh: async ({ hub, server }) => ({ tools: await folderTools(hub.store.db, server.folderKey) }),

  async upstreamSpec({ hub, server: { folderKey }, caller }) {
    const read = (): ReturnType<typeof folderTools> =>
      hub.store.cached(`process tools ${folderKey}`, () => folderTools(hub.store.db, folderKey));
    return { via: "tools", tools: jobTools(hub, caller, read) };
  },
} satisfies ServerAdapter;
