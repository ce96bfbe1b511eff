import { defineCommand } from "../../cli/command.ts";
import { configKeys, keyArgument, overrideNote, readConfig } from "./saved-defaults.ts";

export default defineCommand({
  meta: { description: "Show one default, or all of them" },
  effect: "reads",
  code: "ConfigGet",
  args: { key: keyArgument },
  examples: ["uip config get", "uip config get folder --profile production"],
  async run({ args, profile }) {
    const keys = args.key ? [args.key] : configKeys;
    const data = Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await readConfig(key, profile)])));
    return { data, instructions: overrideNote(keys) };
  },
});
