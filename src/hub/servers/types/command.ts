import { maskSecrets } from "../../../api/secrets.ts";
import type { command } from "../../../api/server-types/command.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { addInPlaceOf } from "../../../packages/npx.ts";
import { directoryOwnerOf, launchOf, type Program, resolveProgram } from "../../folders/programs.ts";
import type { PackagedProgram } from "../../packages/programs.ts";
import type { ServerAdapter } from "./server-type.ts";

export default {
  async prepareSettings({ hub, caller, fields, stored }) {
    if (fields.package) {
      const { resolvePackagedProgram } = await import("../../packages/programs.ts");
      const given = { ...fields, package: fields.package };
      const { program, warnings } = await resolvePackagedProgram(hub, caller, given, stored?.settings);
      return { settings: program, warnings, packages: [program.package, program.previousPackage ?? []].flat() };
    }
    const stray = (["runtime", "userConfig"] as const).find((field) => fields[field] !== undefined);
    if (stray) throw invalidField(stray, "is only for a server that runs a package.", "See 'uip agenthub mcp add'.");
    const { program, warnings } = await resolveProgram(hub, caller, fields, stored?.settings);
    const add = addInPlaceOf(fields.command, maskSecrets(fields).arguments ?? []);
    if (add && !program.executable && !Bun.which(fields.command))
      warnings.push(`With no Node, delete this server and add it as a package: ${add}`);
    return { settings: program, warnings };
  },

  async upstreamSpec({ hub, server, caller }) {
    const { settings } = server;
    if (!("package" in settings)) {
      const directoryOwnerId = directoryOwnerOf(server, caller);
      return { via: "child", launch: await launchOf(hub, caller, server, settings, { directoryOwnerId }) };
    }
    const { launchOfPackage } = await import("../../packages/programs.ts");
    return { via: "child", launch: await launchOfPackage(hub, caller, { ...server, settings }) };
  },
} satisfies ServerAdapter<FieldsOf<typeof command>, Program | PackagedProgram>;
