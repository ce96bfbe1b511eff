import { hubRoutes } from "../../api/routes/hub.ts";
import { defineCommand } from "../../cli/command.ts";
import { connect } from "../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Copy the hub's database and key into a directory, also while it serves",
    details: "To restore, stop the hub and replace the directory $UIP_HOME/hub with the backup.",
  },
  effect: "writes",
  code: "HubBackup",
  args: {
    directory: {
      type: "positional",
      required: true,
      description: "A directory on the hub's machine that holds no backup yet",
    },
    key: {
      type: "boolean",
      negatable: true,
      default: true,
      description: "Include the key; without it the backup's secrets cannot be read",
    },
  },
  examples: ["uip hub backup backups/monday", "uip hub backup backups/offsite --no-key"],
  async run(invocation) {
    const { directory, key } = invocation.args;
    const client = await connect(invocation);
    return {
      data: await client.send(hubRoutes.backup, { body: { directory, withKey: key } }, { timeoutMs: Infinity }),
    };
  },
});
