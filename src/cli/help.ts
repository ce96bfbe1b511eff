import { type CommandDef, renderUsage } from "citty";
import type { Arg, Args, Outcome } from "./command.ts";
import { globalArgsAt, manualOf, synopsisOf, visible } from "./manual.ts";
import { indent, screenOf } from "./terminal.ts";
import { argsOf, type CommandPath, fullName, isCommand } from "./tree.ts";

const maxWidth = 120;
const minTextWidth = 30;

export async function helpFor(path: CommandPath): Promise<Outcome> {
  return { code: "Help", data: await manualOf(path), text: await helpText(path) };
}

/** citty's usage, wrapped to the screen, with what citty has no field for: details, global options and examples. */
async function helpText(path: CommandPath): Promise<string> {
  const { node } = path;
  const screen = screenOf("stdout");
  const meta = { ...node.meta, name: fullName(path) };
  const { summary, sections } = await cittyUsage({ ...node, meta, args: forUsage(argsOf(node)) });
  const examples = isCommand(node) ? node.examples.map((example) => `${screen.dim("$")} ${example}`) : [];
  const width = Math.min(screen.width ?? maxWidth, maxWidth);
  const prose = [summary, meta.details ?? []].flat().map((text) => Bun.wrapAnsi(text, width));
  const paragraphs = [
    ...prose,
    // citty's own usage line cannot show repeats, and lists every subcommand.
    `${screen.bold("USAGE")} ${synopsisOf(path)}`,
    ...(meta.alias ? [`${screen.bold("ALIASES")} ${meta.alias.join(", ")}`] : []),
    ...[...sections, ...(await globalSections(path))].map((text) =>
      /^[A-Z ]+$/.test(text) ? screen.bold(text) : wrapRows(text, width),
    ),
    // Never wrapped, so that they can be copied.
    ...(examples.length > 0 ? [screen.bold("EXAMPLES"), indent(examples).join("\n")] : []),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

/** Only the top level describes the global options. Elsewhere they would bury a command's own. */
async function globalSections({ words, node }: CommandPath): Promise<string[]> {
  const args = forUsage(globalArgsAt(node));
  if (words.length === 0) return ["GLOBAL OPTIONS", ...(await cittyUsage({ args })).sections.slice(1)];
  const names = Object.keys(args).map((name) => `--${name}`);
  return ["GLOBAL OPTIONS", `  ${names.join(", ")}`, "Use uip --help for more information about the global options."];
}

/** `sections` alternates headings and tables. The colours are removed, since citty also sends them to a pipe. */
async function cittyUsage(command: CommandDef<Args>): Promise<{ summary: string; sections: string[] }> {
  const usage = Bun.stripANSI(await renderUsage(command));
  const [summary = "", _usageLine, ...sections] = usage.trimEnd().split("\n\n");
  return { summary, sections };
}

/** citty knows nothing of hidden or repeatable arguments, and would put a long list of choices in the left column. */
function forUsage(args: Args): Args {
  const entries = visible(args).map(([name, arg]) => {
    const notes = [arg.options && `(${arg.options.join(", ")})`, arg.multiple && "(Repeatable)"].filter(Boolean);
    const shown = {
      ...arg,
      description: [arg.description, ...notes].join(" "),
      options: undefined,
      default: arg.default === false ? undefined : arg.default,
      negativeDescription: arg.negatable ? `The opposite of --${name}` : undefined,
    };
    return [name, shown as Arg];
  });
  return Object.fromEntries(entries);
}

/** Wraps each row's text under itself, clear of the left column. */
function wrapRows(table: string, width: number): string {
  return table.replace(/^( *\S.*? {4}| *)(.*)$/gm, (_row, left: string, text: string) => {
    const wrapped = Bun.wrapAnsi(text.trimEnd(), Math.max(minTextWidth, width - left.length));
    return left + wrapped.replaceAll("\n", `\n${" ".repeat(left.length)}`);
  });
}
