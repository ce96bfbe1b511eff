import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import type { uipath } from "../../../api/server-types/uipath.ts";
import { jobTools } from "../../jobs/process-jobs.ts";
import { draftTool, refuseClashes } from "../../registry/picked-tools.ts";
import { storedTools } from "../../registry/tools.ts";
import type { ServerAdapter } from "./server-type.ts";

export default {
  async prepareSettings({ hub, caller, fields }) {
    if (!fields.tools) return { settings: {} };
    const tools = await Promise.all(
      fields.tools.map((tool, index) => draftTool(hub.store.db, caller, tool, `tools.${index}.`)),
    );
    refuseClashes(tools);
    return { settings: {}, tools };
  },

  upstreamSpec: async ({ hub, server, caller }) => ({
    via: "tools",
    tools: jobTools(hub, caller, () => storedTools(hub.store, server)),
  }),
} satisfies ServerAdapter<FieldsOf<typeof uipath>, object>;
