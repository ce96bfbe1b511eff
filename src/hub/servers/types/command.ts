import type { command } from "../../../api/server-types/command.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { launchOf, type Program, settleProgram } from "../../folders/programs.ts";
import type { Upstream } from "./server-type.ts";

export default {
  async settle({ hub, caller, fields, stored }) {
    const { program, warnings } = settleProgram(hub, caller, fields, stored?.settings);
    return { settings: program, warnings };
  },

  async reach({ hub, server, caller }) {
    return { via: "child", launch: await launchOf(hub, caller, server, server.settings) };
  },
} satisfies Upstream<FieldsOf<typeof command>, Program>;
