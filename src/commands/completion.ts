import { basename } from "node:path";
import { defineCommand } from "../cli/command.ts";
import { missingInput } from "../cli/input.ts";

const shells = ["bash", "zsh", "fish", "pwsh", "powershell"] as const;

export default defineCommand({
  meta: {
    description: "Print the script that gives a shell tab completion",
    details: [
      "Add the line for your shell to its start-up file:",
      'bash:  eval "$(uip completion bash)"\nzsh:   source <(uip completion zsh), after compinit\nfish:  uip completion fish | source\npwsh:  uip completion pwsh | Out-String | Invoke-Expression',
    ].join("\n\n"),
  },
  effect: "reads",
  code: "Completion",
  ownsStdout: true,
  args: {
    shell: { type: "positional", options: shells, description: "The shell (default: the one in $SHELL)" },
  },
  examples: ["uip completion bash", "uip completion fish"],
  async run({ args }) {
    const shell = args.shell ?? shells.find((name) => name === basename(process.env.SHELL ?? ""));
    if (!shell) throw missingInput("No shell was named.", `Pass one of ${shells.join(", ")}.`);
    const { scripts } = await import("../cli/completion/scripts.ts");
    return { data: undefined, text: scripts[shell === "powershell" ? "pwsh" : shell](installedName()) };
  },
});

/** The installer can give the executable another name, to live beside another `uip`. */
function installedName(): string {
  const name = basename(process.argv0).replace(/\.exe$/i, "");
  return Bun.isStandaloneExecutable && /^\w[\w.-]*$/.test(name) ? name : "uip";
}
