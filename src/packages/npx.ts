import { joinArguments } from "../api/arguments.ts";

/** The `mcp add` command that replaces an `npx` command line. Undefined for any other program. */
export function addInPlaceOf(command: string, args: string[]): string | undefined {
  if (!/(?:^|[\\/])npx(?:\.cmd)?$/.test(command)) return undefined;
  const words = args.flatMap((word) => (word.startsWith("--package=") ? word.split(/=(.*)/s, 2) : word));
  const isValue = (index: number): boolean => /^(?:-p|--package|--registry)$/.test(words[index - 1] ?? "");
  const at = words.findIndex((word, index) => !word.startsWith("-") && !isValue(index));
  if (at < 0) return undefined;
  const named = words.slice(0, at).find((_, index) => /^(?:-p|--package)$/.test(words[index - 1] ?? ""));
  const [program = "", ...rest] = words.slice(at);
  const source = named ? [named, "--bin", program] : [program];
  return `uip agenthub mcp add ${joinArguments([...source, ...(rest.length > 0 ? ["--", ...rest] : [])])}`;
}
