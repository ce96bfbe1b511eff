import type { command } from "../../../api/server-types/command.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { launchOf, type Program, resolveProgram } from "../../folders/programs.ts";
import type { ServerAdapter } from "./server-type.ts";

export default {
  async prepareSettings({ hub, caller, fields, stored }) {
    const { program, warnings } = resolveProgram(hub, caller, fields, stored?.settings);
    return { settings: program, warnings };
  },

  async upstreamSpec({ hub, server, caller }) {
    return { via: "child", launch: await launchOf(hub, caller, server, server.settings) };
  },
} satisfies ServerAdapter<FieldsOf<typeof command>, Program>;
