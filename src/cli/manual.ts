import type { Arg, Args, CommandNode } from "./command.ts";
import { globalArgs } from "./globals.ts";
import { argsOf, type CommandPath, childrenOf, fullName, isCommand, isGroup } from "./tree.ts";

/** A command's help as data, for `--help --output json` and the command reference. */
export interface Manual {
  Command: string;
  Aliases: string[];
  Description: string;
  Details?: string;
  Usage: string;
  Effect?: string;
  Code?: string;
  Arguments: { Name: string; Description: string; Required: boolean }[];
  Options: Option[];
  Examples: { Command: string }[];
  Subcommands: { Name: string; Description: string }[];
  GlobalOptions: Option[];
}

export interface Option {
  Flags: string;
  Description: string;
}

export async function manualOf(path: CommandPath): Promise<Manual> {
  const { words, node } = path;
  const command = isCommand(node) ? node : undefined;
  const args = argsOf(node);
  const positionals = visible(args).filter(([, arg]) => arg.type === "positional");
  return {
    Command: words.at(-1) ?? "uip",
    Aliases: node.meta.alias ?? [],
    Description: node.meta.description,
    Details: node.meta.details,
    Usage: synopsisOf(path),
    Effect: command?.effect,
    Code: command?.code,
    Arguments: positionals.map(([name, arg]) => ({
      Name: name,
      Description: describe({ ...arg, required: false, multiple: false }),
      Required: arg.required === true,
    })),
    Options: optionsOf(args),
    Examples: (command?.examples ?? []).map((example) => ({ Command: example })),
    Subcommands: (await childrenOf(path)).map((child) => ({
      Name: child.words.at(-1) ?? "",
      Description: child.node.meta.description,
    })),
    GlobalOptions: optionsOf(globalArgsAt(node)),
  };
}

/** Leaves out any that the command's own options replace. */
export function globalArgsAt(node: CommandNode): Args {
  return Object.fromEntries(Object.entries(globalArgs).filter(([name]) => !(name in argsOf(node))));
}

export function synopsisOf(path: CommandPath): string {
  if (!isCommand(path.node)) return `${fullName(path)} <command> [options]`;
  const args = visible(argsOf(path.node));
  const positionals = args
    .filter(([, arg]) => arg.type === "positional")
    .map(([name, { required, multiple }]) => (required ? `<${name}>` : `[${name}]`) + (multiple ? "..." : ""));
  const required = args
    .filter(([, arg]) => arg.type !== "positional" && arg.required)
    .map(([name, arg]) => `--${name}${placeholder(arg)}`);
  return [fullName(path), ...(isGroup(path.node) ? ["[command]"] : []), ...positionals, ...required, "[options]"].join(
    " ",
  );
}

function optionsOf(args: Args): Option[] {
  return visible(args)
    .filter(([, arg]) => arg.type !== "positional")
    .map(([name, arg]) => ({
      Flags: `${arg.alias ? `-${arg.alias}, ` : ""}--${arg.negatable ? "[no-]" : ""}${name}${placeholder(arg)}`,
      Description: describe(arg),
    }));
}

export function visible(args: Args): [string, Arg][] {
  return Object.entries(args).filter(([, arg]) => !arg.hidden);
}

function placeholder({ type, valueHint }: Arg): string {
  return type === "boolean" ? "" : ` <${valueHint}>`;
}

function describe(arg: Arg): string {
  const notes = [
    arg.options?.join(", "),
    arg.required && "required",
    arg.multiple && "repeatable",
    arg.default !== undefined && arg.default !== false && `default: ${arg.default}`,
  ].filter(Boolean);
  return notes.length > 0 ? `${arg.description} (${notes.join("; ")})` : arg.description;
}
