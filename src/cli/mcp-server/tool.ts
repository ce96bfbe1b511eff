import type { Command } from "../command.ts";
import type { CommandPath } from "../tree.ts";

/** The tool's description. Claude Code cuts one at 2,048 characters, so it has the commands' names and no flags. */
export function describeTool(commands: CommandPath<Command>[], readOnly: boolean): string {
  return [
    "Run one command of uip, the CLI that registers, runs and calls MCP servers. " +
      "Add --help to any command for its flags and examples. " +
      "There is no shell or stdin; quote values that hold spaces. " +
      "Results are JSON by default: narrow Data with --output-filter <JMESPath>, and on failure follow Instructions.",
    `${readOnly ? "This server is read-only. " : ""}Commands (a|b: one of, [a]: optional):`,
    ...catalogue(commands.map(({ words }) => words)),
  ].join("\n");
}

/** One line for each group that has commands of its own, such as `hub token create|list|revoke`. */
function catalogue(commands: string[][]): string[] {
  const groups = Map.groupBy(commands, (words) => words.slice(0, -1).join(" "));
  const names = new Set(commands.map((words) => words.join(" ")));
  return [...groups].flatMap(([group, members]) => {
    const leaves = members.filter((words) => !groups.has(words.join(" "))).map((words) => words.at(-1));
    if (leaves.length === 0) return names.has(group) ? [group] : [];
    return `${group} ${names.has(group) ? `[${leaves.join("|")}]` : leaves.join("|")}`.trimStart();
  });
}
