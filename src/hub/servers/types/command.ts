import type { command } from "../../../api/server-types/command.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { holderOf, isConfined, launchOf, type Program, resolveProgram } from "../../folders/programs.ts";
import type { ServerAdapter } from "./server-type.ts";

export default {
  async prepareSettings({ hub, caller, fields, stored }) {
    const { program, warnings } = await resolveProgram(hub, caller, fields, stored?.settings);
    return { settings: program, warnings };
  },

  async upstreamSpec({ hub, server, caller }) {
    return {
      via: "child",
      launch: await launchOf(hub, caller, server, server.settings, { holderId: holderOf(server, caller) }),
    };
  },

  isConfined: (_, server) => isConfined(server.settings),
} satisfies ServerAdapter<FieldsOf<typeof command>, Program>;
