import { hubRoutes } from "../../../api/routes/hub.ts";
import { settingNames } from "../../../api/settings.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Show the hub's settings, or one of them" },
  effect: "reads",
  code: "HubConfigGet",
  args: { key: { type: "positional", options: settingNames, description: "The setting" } },
  examples: ["uip hub config get", "uip hub config get maxChildren"],
  async run(invocation) {
    const { key } = invocation.args;
    const settings = await (await connect(invocation)).send(hubRoutes.settings, {});
    return { data: key ? { [key]: settings[key] } : settings };
  },
});
