import { consoleRoutes } from "../../api/routes/console.ts";
import { hubRoutes } from "../../api/routes/hub.ts";
import { defineCommand } from "../../cli/command.ts";
import { connect } from "../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Make a link that signs a browser in to the console",
    details: "The link works once, for five minutes, and signs in as you.",
  },
  effect: "writes",
  code: "HubConsole",
  examples: ["uip hub console"],
  async run(invocation) {
    const client = await connect(invocation);
    const link = await client.send(consoleRoutes.createLink, {});
    const { isServing } = await client.send(hubRoutes.me, {});
    return {
      data: link,
      instructions: isServing
        ? "Open the link in a browser. It works once, for five minutes."
        : "The hub is not serving, so the link leads nowhere yet. Run 'uip hub serve', which shows a link of its own.",
    };
  },
});
