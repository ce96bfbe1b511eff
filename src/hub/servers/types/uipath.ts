import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import type { uipath } from "../../../api/server-types/uipath.ts";
import { jobTools } from "../../jobs/process-jobs.ts";
import { draftTool, refuseClashes } from "../../registry/picked-tools.ts";
import { storedTools } from "../../registry/tools.ts";
import type { Upstream } from "./server-type.ts";

export default {
  async settle({ hub, caller, fields }) {
    if (!fields.tools) return { settings: {} };
    const tools = await Promise.all(
      fields.tools.map((tool, index) => draftTool(hub.store.db, caller, tool, `tools.${index}.`)),
    );
    refuseClashes(tools);
    return { settings: {}, tools };
  },

  reach: async ({ hub, server, caller }) => ({
    via: "tools",
    tools: jobTools(hub, caller, () => storedTools(hub, server)),
  }),
} satisfies Upstream<FieldsOf<typeof uipath>, object>;
