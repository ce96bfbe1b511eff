import { defineCommand } from "../../cli/command.ts";
import { keyArgument, overrideNote, readConfig, writeConfig } from "./saved-defaults.ts";

export default defineCommand({
  meta: { description: "Remove a saved default" },
  effect: "writes",
  code: "ConfigClear",
  args: { key: { ...keyArgument, required: true } },
  examples: ["uip config clear output"],
  async run({ args: { key }, profile }) {
    await writeConfig(key, undefined, profile);
    return { data: { [key]: await readConfig(key, profile) }, instructions: overrideNote([key]) };
  },
});
