import { defineCommand } from "../cli/command.ts";

export default defineCommand({
  meta: { description: "List what could come next, for the completion scripts", hidden: true },
  effect: "reads",
  code: "Completion",
  ownsStdout: true,
  args: {
    before: { type: "positional", multiple: true, description: "The words before the cursor" },
    current: { type: "string", default: "", description: "The word being typed" },
  },
  examples: ["uip __complete --current=s -- config"],
  async run({ args, tree }) {
    const { candidates } = await import("../cli/completion/candidates.ts");
    const found = await candidates(tree, args.before ?? [], args.current);
    return { data: undefined, text: found.map((candidate) => `${candidate.join("\t")}\n`).join("") };
  },
});
