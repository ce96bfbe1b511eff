import { hubRoutes } from "../../../api/routes/hub.ts";
import { defaultSettings, settingDescriptions, settingNames } from "../../../api/settings.ts";
import { defineCommand } from "../../../cli/command.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Change a setting; it applies from the next request",
    details: settingNames
      .map((name) => `${name}: ${settingDescriptions[name]} (default: ${JSON.stringify(defaultSettings[name])}).`)
      .join("\n\n"),
  },
  effect: "writes",
  code: "HubConfigSet",
  args: {
    key: { type: "positional", required: true, options: settingNames, description: "The setting" },
    value: {
      type: "positional",
      required: true,
      description: "A number, or a list joined by commas; '' empties a list",
    },
  },
  examples: ["uip hub config set maxChildren 50", "uip hub config set editorHosts wiki.internal,10.0.0.7"],
  async run(invocation) {
    const { key, value } = invocation.args;
    const isList = Array.isArray(defaultSettings[key]);
    if (!isList && !/^\d+$/.test(value)) throw invalidField(key, "must be a whole number.");
    const body = { [key]: isList ? value.split(/[\s,]+/).filter(Boolean) : Number(value) };
    const settings = await (await connect(invocation)).send(hubRoutes.changeSettings, { body });
    return { data: { [key]: settings[key] } };
  },
});
