import { gatewayRoutes } from "../../api/routes/gateway.ts";
import { defineCommand } from "../../cli/command.ts";
import { connect } from "../scope/connect.ts";

export default defineCommand({
  meta: { description: "Show whether the hub is serving, and its sessions, children and tunnels" },
  effect: "reads",
  code: "HubStatus",
  examples: ["uip hub status"],
  async run(invocation) {
    const data = await (await connect(invocation)).send(gatewayRoutes.status, {});
    return { data, instructions: data.isServing ? undefined : "Nothing is listening. Start it with 'uip hub serve'." };
  },
});
