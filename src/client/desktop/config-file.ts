import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { readTextFile, sourceName } from "../../files/read.ts";
import { writeAtomically } from "../../files/write.ts";
import { isRecord, recordIn } from "../../formats/json.ts";
import { parseJson } from "../../formats/parse-json.ts";

/** Claude Code keeps its history in the same file as its servers. */
const maxConfigBytes = 128 * 1024 * 1024;

type Format = "json" | "toml";

export interface Config {
  path: string;
  format: Format;
  text: string;
  value: Record<string, unknown>;
}

/** Sets the value at a path of keys or, with no value, removes it. */
export interface Edit {
  at: string[];
  value?: unknown;
}

export async function readConfig(path: string, format?: Format): Promise<Config> {
  const text = await readTextFile(path, maxConfigBytes);
  // Clients create their config as an empty file.
  return text.trim() === "" ? blankConfig(path) : parseConfig(text, path, format ?? formatOf(path));
}

export function blankConfig(path: string): Promise<Config> {
  const format = formatOf(path);
  return parseConfig(format === "toml" ? "" : "{}\n", path, format);
}

/** Saves a config with these edits, and the rest of its text as it is. */
export async function editConfig({ path, format, text }: Config, edits: Edit[]): Promise<void> {
  const { setMember, removeMember } = await (format === "toml" ? import("./toml-edit.ts") : import("./json-edit.ts"));
  try {
    const edited = edits.reduce(
      (before, { at, value }) => (value === undefined ? removeMember(before, at) : setMember(before, at, value)),
      text,
    );
    // A client cannot start with a broken config, so never save one.
    await parseConfig(edited, path, format);
    save(path, edited);
  } catch (error) {
    throw new Failure("configuration_error", `Cannot write ${path}: ${messageOf(error)}`, {
      instructions: "Check the permissions of the file and its folder, or paste in what --print shows.",
      cause: error,
    });
  }
}

export function valueAt({ value }: Pick<Config, "value">, keys: string[]): unknown {
  return keys.reduce<unknown>(
    (parent, key) => (Object.hasOwn(recordIn(parent), key) ? recordIn(parent)[key] : undefined),
    value,
  );
}

function formatOf(path: string): Format {
  return /\.toml$/i.test(path) ? "toml" : "json";
}

async function parseConfig(text: string, path: string, format: Format): Promise<Config> {
  const source = sourceName(path);
  const value =
    format === "toml" ? (await import("./toml-edit.ts")).parseToml(text, source) : parseJson(text, source).value;
  if (isRecord(value)) return { path, format, text, value };
  throw new Failure("invalid_argument", `${source} does not hold a JSON object.`, {
    instructions: "Check that it is an MCP client's config.",
  });
}

/** Always UTF-8 with no byte order mark, the one form that every client reads. */
function save(path: string, text: string): void {
  const file = resolveSymlinks(path);
  const old = statSync(file, { throwIfNoEntry: false });
  if (!old) {
    mkdirSync(dirname(file), { recursive: true });
    writeAtomically(file, text);
    return;
  }
  // A rename would get past a file that its owner made read-only.
  accessSync(file, constants.W_OK);
  writeAtomically(file, text);
  if (process.getuid?.() === 0) chownSync(file, old.uid, old.gid);
  chmodSync(file, old.mode);
}

/** Dotfile managers link configs into place, and the link may be there before the file is. */
function resolveSymlinks(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? resolveSymlinks(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
}
