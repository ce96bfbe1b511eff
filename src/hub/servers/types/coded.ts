import type { coded } from "../../../api/server-types/coded.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { directoryOwnerOf, launchOf } from "../../folders/programs.ts";
import { findProcess, processByKey, programOf } from "../../registry/processes.ts";
import type { ServerAdapter } from "./server-type.ts";

const seeProcesses = "See 'uip or processes list --process-type MCPServer'.";

export default {
  async prepareSettings({ hub, folderKey, fields: { processKey, ...fields } }) {
    if ((fields.folderKey ?? folderKey) !== folderKey)
      throw invalidField("folderKey", "must be the server's own folder.");
    const process = await processByKey(hub.store.db, processKey);
    if (process?.folder_key !== folderKey)
      throw invalidField("processKey", "is not the key of a process in this folder.", seeProcesses);
    if (process.category !== "mcp-server")
      throw invalidField("processKey", `'${process.name}' is not of category mcp-server.`, seeProcesses);
    return { settings: { processKey } };
  },

  async upstreamSpec({ hub, server, caller }) {
    const process = await findProcess(hub.store.db, server.settings.processKey);
    return {
      via: "child",
      launch: await launchOf(
        hub,
        caller,
        { id: process.id, folderKey: process.folder_key },
        await programOf(hub.store, process),
        { directoryOwnerId: directoryOwnerOf(server, caller) },
      ),
    };
  },
} satisfies ServerAdapter<FieldsOf<typeof coded>>;
