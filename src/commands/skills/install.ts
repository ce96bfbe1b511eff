import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { defineCommand } from "../../cli/command.ts";
import { missingInput } from "../../cli/input.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { writeAtomically } from "../../files/write.ts";
import { selfCommand } from "../../self.ts";
import skill from "./SKILL.md" with { type: "text" };

/** Where each agent keeps its own files, and where it reads a user's and a project's skills. */
const agents = {
  claude: { own: ".claude", user: ".claude/skills", project: ".claude/skills" },
  codex: { own: ".codex", user: ".agents/skills", project: ".agents/skills" },
  copilot: { own: ".copilot", user: ".copilot/skills", project: ".github/skills" },
  cursor: { own: ".cursor", user: ".cursor/skills", project: ".cursor/skills" },
};

type Agent = keyof typeof agents;

const agentNames = Object.keys(agents) as Agent[];

export default defineCommand({
  meta: {
    description: "Install the skill that teaches coding agents to use uip",
    details:
      "With no --agent, it goes to every agent that has a folder in your home. It is built in, so it needs no network.",
  },
  effect: "writes",
  code: "SkillsInstall",
  args: {
    agent: { type: "enum", options: agentNames, multiple: true, description: "An agent to install it for" },
    local: { type: "boolean", description: "Install it in the current project, not in your home" },
    path: { type: "string", valueHint: "dir", description: "Install it in this skills folder, for any other agent" },
    "skip-if-no-agent": { type: "boolean", description: "Succeed, doing nothing, if no agent is found" },
    force: { type: "boolean", description: "Replace a skill named uip that differs" },
  },
  examples: ["uip skills install", "uip skills install --agent claude --local"],
  async run({ args }) {
    const folders = args.path === undefined ? foldersFor(args.agent ?? [], args.local) : [args.path];
    if (folders.length === 0 && !args["skip-if-no-agent"]) {
      const remedy = `Name one with --agent ${agentNames.join("|")}, or a skills folder with --path.`;
      throw missingInput("No coding agent was found in your home.", remedy);
    }
    const files = folders.map((folder) => resolve(folder, "uip", "SKILL.md"));
    // A project's copy is shared with other machines, where this path means nothing.
    const text = args.local
      ? skill
      : `${skill}\nIf \`uip\` is not on PATH, or is another program, run \`${selfCommand().join(" ")}\`.\n`;
    const other = files.find((file) => existsSync(file) && readFileSync(file, "utf8") !== text);
    if (other && !args.force) {
      throw new Failure("conflict", `${other} was edited, or is from another version.`, {
        instructions: "Pass --force to replace it.",
      });
    }
    for (const file of files) {
      mkdirSync(dirname(file), { recursive: true });
      writeAtomically(file, text, 0o644);
    }
    return { data: { files } };
  },
});

function foldersFor(named: Agent[], isLocal: boolean | undefined): string[] {
  const chosen = named.length > 0 ? named : agentNames.filter((name) => existsSync(join(homedir(), agents[name].own)));
  return chosen.map((name) => (isLocal ? agents[name].project : join(homedir(), agents[name].user)));
}
