import type { Flags } from "../api/flags.ts";
import type { Command, Group, Node } from "./command.ts";

/** A node, and the words after `uip` that lead to it. */
export interface Place<Kind extends Node = Node> {
  words: string[];
  node: Kind;
}

export function isCommand(node: Node): node is Command {
  return "run" in node;
}

export function isGroup(node: Node): node is Group {
  return "subCommands" in node;
}

/** What a user types to get there. */
export function spell({ words }: Pick<Place, "words">): string {
  return ["uip", ...words].join(" ");
}

/** Loads only the child that the word names; an alias is known only to the child, so it loads them all. */
export async function childOf(place: Place, word: string): Promise<Place | undefined> {
  const { words, node } = place;
  if (!isGroup(node)) return undefined;
  const load = Object.hasOwn(node.subCommands, word) ? node.subCommands[word] : undefined;
  if (load) return { words: [...words, word], node: (await load()).default };
  return (await childrenOf(place)).find((child) => child.node.aliases?.includes(word));
}

export async function childrenOf({ words, node }: Place): Promise<Place[]> {
  const table = Object.entries(isGroup(node) ? node.subCommands : {});
  const children = await Promise.all(
    table.map(async ([word, load]) => ({ words: [...words, word], node: (await load()).default })),
  );
  return children.filter((child) => !child.node.hidden);
}

/** A place and everything under it, parents first. */
export async function walk(place: Place): Promise<Place[]> {
  const below = await Promise.all((await childrenOf(place)).map(walk));
  return [place, ...below.flat()];
}

export async function commandsOf(tree: Group): Promise<Place<Command>[]> {
  const places = await walk({ words: [], node: tree });
  return places.filter((place): place is Place<Command> => isCommand(place.node));
}

export function flagsOf(node: Node): Flags {
  return (isCommand(node) && node.args) || {};
}
