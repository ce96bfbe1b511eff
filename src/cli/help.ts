import type { Outcome } from "./command.ts";
import { type Manual, manualOf, type Option } from "./manual.ts";
import { alignPairs, indent, type Screen, screenOf, widest } from "./terminal.ts";
import { type Place, spell } from "./tree.ts";

const widestLine = 120;

export async function helpFor(place: Place): Promise<Outcome> {
  const manual = await manualOf(place);
  return { code: "Help", data: manual, text: helpText(place, manual, screenOf("stdout")) };
}

function helpText(place: Place, manual: Manual, screen: Screen): string {
  const width = Math.min(screen.width ?? widestLine, widestLine);
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[screen.bold(title), ...indent(lines)].join("\n")] : [];
  const list = (pairs: [string, string][]): string[] => {
    const room = Math.max(30, width - widest(pairs.map(([term]) => term)) - 4);
    return alignPairs(pairs.map(([term, text]) => [term, wrap(text, room)]));
  };
  const named = (entries: Manual["Subcommands"]): string[] => list(entries.map((one) => [one.Name, one.Description]));
  const options = (entries: Option[]): string[] =>
    list(entries.map(({ Flags, Description }) => [Flags.replace(/^--/, "    --"), Description]));

  // Spelled out once, at the top: repeated in full, they would bury a command's own options.
  const globals =
    place.words.length === 0
      ? options(manual.GlobalOptions)
      : wrap(manual.GlobalOptions.map(({ Flags }) => /--\S+/.exec(Flags)).join(", "), width - 2).split("\n");
  const more = [
    ...(manual.Subcommands.length > 0 ? [`Run '${spell(place)} <command> --help' for more about a command.`] : []),
    ...(place.words.length > 0 ? ["Run 'uip --help' for more about the global options."] : []),
  ];
  const parts = [
    wrap(`${manual.Description}.`, width),
    ...(manual.Details ? [wrap(manual.Details, width)] : []),
    ...section("USAGE", [manual.Usage]),
    ...section("ALIASES", manual.Aliases),
    ...section("COMMANDS", named(manual.Subcommands)),
    ...section("ARGUMENTS", named(manual.Arguments)),
    ...section("OPTIONS", options(manual.Options)),
    ...section("GLOBAL OPTIONS", globals),
    ...section(
      "EXAMPLES",
      manual.Examples.map((example) => `${screen.dim("$")} ${example.Command}`),
    ),
    ...section("LEARN MORE", more),
  ];
  return `${parts.join("\n\n")}\n`;
}

function wrap(text: string, width: number): string {
  return Bun.wrapAnsi(text, width);
}
