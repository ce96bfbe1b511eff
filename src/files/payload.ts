import { Failure } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import { parseJson } from "../formats/parse-json.ts";
import type { Parsed } from "../formats/parsed.ts";
import { readTextFile, sourceName } from "./read.ts";

const maxPayloadBytes = 8 * 2 ** 20;

/** Parsed input that can report the line and column of a field. */
interface Payload {
  value: unknown;
  /**
   * Adds the file, line and column to a Failure whose `details.fields` are about this payload, and returns any other
   * error as it is: `catch (error) { throw payload.locate(error); }`
   */
  locate(error: unknown): unknown;
}

/** A file, or stdin for `-`. It is JSON, unless its name says YAML or it was saved from `--output yaml`. */
export async function openPayloadFile(path: string, maxBytes = maxPayloadBytes): Promise<Payload> {
  const text = await readTextFile(path, maxBytes);
  const source = sourceName(path);
  if (path === "-" && text.trim() === "") {
    throw new Failure("invalid_argument", "Nothing arrived on stdin.", {
      instructions: "Pipe the JSON in, or name a file. Under 'uip mcp serve' a command has no stdin.",
    });
  }
  const isYaml = /\.ya?ml$/i.test(path) || /^Result: \w+\r?$/m.test(text.slice(0, 1000));
  if (!isYaml) return openPayload(text, source);
  const { parseYaml } = await import("../formats/parse-yaml.ts");
  return unwrapped(parseYaml(text, source), source);
}

/** The JSON in a flag's value. `source` is what messages call it, such as `--body`. */
export function openPayload(text: string, source: string): Payload {
  return unwrapped(parseJson(text, source), source);
}

/** If the input is a command's saved output, the payload is its `Data`. */
function unwrapped({ value, positionOf }: Parsed, source: string): Payload {
  const saved = isRecord(value) && typeof value.Result === "string";
  if (saved && value.Result !== "Success" && "Message" in value && "ErrorCode" in value) {
    throw new Failure("invalid_argument", `${source} holds the output of a command that failed.`, {
      instructions: "Read its Message, run that command again, and save the output once it succeeds.",
    });
  }
  const wrapped = saved && value.Result === "Success" && "Code" in value && "Data" in value;
  return {
    value: wrapped ? value.Data : value,
    locate(error) {
      if (!(error instanceof Failure)) return error;
      const [field] = Object.keys(error.details.fields ?? {});
      if (field === undefined) return error;
      const position = positionOf(wrapped ? `Data.${field}` : field);
      return new Failure(error.code, `${source}${position}: ${error.message}`, error.details);
    },
  };
}
