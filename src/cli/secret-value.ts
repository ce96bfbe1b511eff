import { readTextFile } from "../files/read.ts";
import { missingInput } from "./input.ts";

/**
 * A value that should stay out of the shell's history and the process list: `env.NAME` reads that variable, and `-`
 * reads stdin without its last line break. Anything else is literal. `source` names the flag or argument.
 */
export async function secretValue(given: string, source: string): Promise<string> {
  const variable = /^env\.(\w+)$/.exec(given)?.[1];
  const value = given === "-" ? await readStdin() : variable ? process.env[variable] : given;
  if (value) return value;
  throw variable
    ? missingInput(`${source} names the variable ${variable}, which is not set.`, `Export ${variable}, then try again.`)
    : missingInput(`${source} is empty.`, "Give the value, env.NAME for a variable, or - for stdin.");
}

async function readStdin(): Promise<string> {
  return (await readTextFile("-", 2 ** 20)).replace(/\r?\n$/, "");
}
