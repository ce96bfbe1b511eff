import { defineCommand } from "../../cli/command.ts";
import { optionsOf } from "../../cli/preferences.ts";
import { usageError } from "../../cli/usage-errors.ts";
import { parseValue } from "../../cli/values.ts";
import { keyArgument, overrideNote, writeConfig } from "./saved-defaults.ts";

export default defineCommand({
  meta: {
    description: "Save a default",
    details:
      "output, logLevel and keyCase take the values of their global options. folder takes a folder's path or key, and is kept with the login. A flag or an environment variable overrides the saved value.",
  },
  effect: "writes",
  code: "ConfigSet",
  args: {
    key: { ...keyArgument, required: true },
    value: { type: "positional", required: true, description: "Its new value" },
  },
  examples: ["uip config set output table", "uip config set folder Shared"],
  async run({ args: { key, value }, profile }) {
    const path = { words: ["config", "set"] };
    if (value.trim() === "")
      throw usageError(path, `${key} needs a value`, { hint: "'uip config clear' removes one." });
    if (key !== "folder") parseValue(value, { type: "enum", options: optionsOf(key) }, key, path);
    await writeConfig(key, value, profile);
    return { data: { [key]: value }, instructions: overrideNote([key]) };
  },
});
