import type { Flags } from "../../../api/flags.ts";
import type { Pairs } from "../../../api/pairs.ts";
import { secretValue } from "../../../cli/secret-value.ts";
import { Failure } from "../../../diagnostics/failure.ts";

export const setFlag = {
  set: {
    type: "string",
    multiple: true,
    valueHint: "key=value",
    description: "A setting that the server asks for; the value may be env.NAME. Repeat a key for a list",
  },
} as const satisfies Flags;

export const binFlag = {
  bin: { type: "string", valueHint: "name", description: "Which program to run, of an npm package that has several" },
} as const satisfies Flags;

export const sha256Flag = {
  sha256: { type: "string", valueHint: "hex", description: "Refuse a bundle that has another hash" },
} as const satisfies Flags;

/** Installing a package and starting it may take long. */
export const installTimeout = { timeoutMs: 600_000 };

/** The values of `--set`. Those of a repeated key are joined, an item a line. */
export async function valuesFromFlags(flags: string[] = []): Promise<Pairs> {
  const values = new Map<string, string>();
  for (const flag of flags) {
    const [, key, given = ""] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
    if (!key) throw new Failure("invalid_argument", "--set takes KEY=VALUE.", { instructions: "Write it once a key." });
    const value = given && (await secretValue(given, `--set ${key}`));
    values.set(key, values.has(key) ? `${values.get(key)}\n${value}` : value);
  }
  return Object.fromEntries(values);
}
