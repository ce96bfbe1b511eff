import type { Args, Command, CommandNode, Group } from "./command.ts";

/** A node, and the words after `uip` that lead to it. */
export interface CommandPath<Kind extends CommandNode = CommandNode> {
  words: string[];
  node: Kind;
}

export function isCommand(node: CommandNode): node is Command {
  return "run" in node;
}

export function isGroup(node: CommandNode): node is Group {
  return "subCommands" in node;
}

/** Such as `uip hub token create`. */
export function fullName({ words }: Pick<CommandPath, "words">): string {
  return ["uip", ...words].join(" ");
}

/** A name loads only that child. An alias is in the child's `meta`, so it loads them all. */
export async function childOf(path: CommandPath, word: string): Promise<CommandPath | undefined> {
  const { words, node } = path;
  if (!isGroup(node)) return undefined;
  const load = Object.hasOwn(node.subCommands, word) ? node.subCommands[word] : undefined;
  if (load) return { words: [...words, word], node: await load() };
  return (await childrenOf(path)).find((child) => child.node.meta.alias?.includes(word));
}

/** Leaves out hidden commands, which only the program itself starts. */
export async function childrenOf({ words, node }: CommandPath): Promise<CommandPath[]> {
  const table = Object.entries(isGroup(node) ? node.subCommands : {});
  const children = await Promise.all(
    table.map(async ([word, load]) => ({ words: [...words, word], node: await load() })),
  );
  return children.filter((child) => !child.node.meta.hidden);
}

/** A node and everything under it, parents first. */
export async function walk(path: CommandPath): Promise<CommandPath[]> {
  const below = await Promise.all((await childrenOf(path)).map(walk));
  return [path, ...below.flat()];
}

export async function commandsOf(tree: Group): Promise<CommandPath<Command>[]> {
  const paths = await walk({ words: [], node: tree });
  return paths.filter((path): path is CommandPath<Command> => isCommand(path.node));
}

export function argsOf(node: CommandNode): Args {
  return isCommand(node) ? node.args : {};
}
