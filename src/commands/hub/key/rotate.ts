import { hubRoutes } from "../../../api/routes/hub.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Encrypt every secret again under a new key, also while the hub serves",
    details:
      "It deletes the hub.db.before-format-N copies that upgrades kept. " +
      'A hub whose key is in UIP_HUB_KEY must first be started with UIP_HUB_KEY="<new key>,<old key>".',
  },
  effect: "writes",
  code: "HubKeyRotate",
  examples: ["uip hub key rotate"],
  async run(invocation) {
    const client = await connect(invocation);
    const data = await client.send(hubRoutes.rotateKey, {}, { timeoutMs: Infinity });
    const removed =
      data.removedCopies.length > 0
        ? "The copies from before upgrades are deleted, since the old key opened them. "
        : "";
    return { data, instructions: `${removed}Earlier backups still need the key that they were made with.` };
  },
});
