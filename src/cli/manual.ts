import type { Flag, Flags } from "../api/flags.ts";
import { globalFlags } from "./globals.ts";
import { childrenOf, flagsOf, isCommand, isGroup, type Place, spell } from "./tree.ts";

/** All that can be said about one place in the tree, with the keys that `--help --output json` prints. */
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

export async function manualOf(place: Place): Promise<Manual> {
  const { words, node } = place;
  const command = isCommand(node) ? node : undefined;
  const flags = flagsOf(node);
  const positionals = visible(flags).filter(([, flag]) => flag.type === "positional");
  return {
    Command: words.at(-1) ?? "uip",
    Aliases: node.aliases ?? [],
    Description: node.description,
    Details: node.details,
    Usage: usageOf(place),
    Effect: command?.effect,
    Code: command?.code,
    Arguments: positionals.map(([name, flag]) => ({
      Name: name,
      Description: describe({ ...flag, required: false, multiple: false }),
      Required: flag.required === true,
    })),
    Options: optionsOf(flags),
    Examples: (node.examples ?? []).map((example) => ({ Command: example })),
    Subcommands: (await childrenOf(place)).map((child) => ({
      Name: child.words.at(-1) ?? "",
      Description: child.node.description,
    })),
    GlobalOptions: optionsOf(Object.fromEntries(Object.entries(globalFlags).filter(([name]) => !(name in flags)))),
  };
}

function usageOf(place: Place): string {
  if (!isCommand(place.node)) return `${spell(place)} <command> [options]`;
  const flags = visible(flagsOf(place.node));
  const positionals = flags
    .filter(([, flag]) => flag.type === "positional")
    .map(([name, { required, multiple }]) => (required ? `<${name}>` : `[${name}]`) + (multiple ? "..." : ""));
  const required = flags
    .filter(([, flag]) => flag.type !== "positional" && flag.required)
    .map(([name, flag]) => `--${name}${placeholder(flag)}`);
  return [spell(place), ...(isGroup(place.node) ? ["[command]"] : []), ...positionals, ...required, "[options]"].join(
    " ",
  );
}

function optionsOf(flags: Flags): Option[] {
  return visible(flags)
    .filter(([, flag]) => flag.type !== "positional")
    .map(([name, flag]) => ({
      Flags: `${flag.alias ? `-${flag.alias}, ` : ""}--${flag.negatable ? "[no-]" : ""}${name}${placeholder(flag)}`,
      Description: describe(flag),
    }));
}

function visible(flags: Flags): [string, Flag][] {
  return Object.entries(flags).filter(([, flag]) => !flag.hidden);
}

function placeholder({ type, valueHint }: Flag): string {
  return type === "boolean" ? "" : ` <${valueHint ?? (type === "integer" ? "n" : "value")}>`;
}

function describe(flag: Flag): string {
  const notes = [
    flag.options?.join(", "),
    flag.required && "required",
    flag.multiple && "repeatable",
    flag.default !== undefined && flag.default !== false && `default: ${flag.default}`,
  ].filter(Boolean);
  return notes.length > 0 ? `${flag.description} (${notes.join("; ")})` : flag.description;
}
