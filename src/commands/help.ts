import { defineCommand } from "../cli/command.ts";
import { helpFor } from "../cli/help.ts";
import { parseCommandLine } from "../cli/parse.ts";

export default defineCommand({
  meta: { description: "Show help for any command" },
  effect: "reads",
  code: "Help",
  args: { words: { type: "positional", multiple: true, description: "The command's name" } },
  examples: ["uip help config set", "uip help config set --output json"],
  async run({ args, tree }) {
    const line = await parseCommandLine(tree, ["--help", ...(args.words ?? [])]);
    if (line.error) throw line.error;
    return helpFor(line);
  },
});
