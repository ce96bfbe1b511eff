import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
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
import { isRecord } from "../../formats/json.ts";
import { parseJson } from "../../formats/parse-json.ts";
import { setMember } from "./json-edit.ts";

/** Claude Code keeps its history in the same file as its servers. */
const maxConfigBytes = 128 * 1024 * 1024;
const blankConfig = "{}\n";

interface Config {
  text: string;
  value: Record<string, unknown>;
}

export async function readConfig(path: string): Promise<Config> {
  // Clients create their config as an empty file.
  return parseConfig((await readTextFile(path, maxConfigBytes)).replace(/^\s*$/, blankConfig), path);
}

interface EntryChange {
  path: string;
  section: string;
  name: string;
  entry: object;
  /** Whether a different entry of that name may be replaced. */
  force: boolean;
}

/** Puts one entry in a config, and leaves the rest of the file as it is. */
export async function putEntry({
  path,
  section,
  name,
  entry,
  force,
}: EntryChange): Promise<"added" | "replaced" | "unchanged"> {
  const { text, value } = existsSync(path) ? await readConfig(path) : parseConfig(blankConfig, path);
  const { [section]: entries = {} } = value;
  if (!isRecord(entries)) {
    throw new Failure("invalid_argument", `In ${path}, '${section}' is not an object.`, {
      instructions: `Make it "${section}": {}, or remove it. The file was not changed.`,
    });
  }

  const taken = Object.hasOwn(entries, name);
  if (taken && Bun.deepEquals(entries[name], entry)) return "unchanged";
  if (taken && !force) {
    throw new Failure("conflict", `${path} already has a different server named '${name}'.`, {
      instructions: "Replace it with --force, or keep both with --name <another name>.",
    });
  }
  try {
    save(path, setMember(text, section, name, entry));
  } catch (error) {
    throw new Failure("configuration_error", `Cannot write ${path}: ${messageOf(error)}`, {
      instructions: "Check the permissions of the file and its folder, or paste in what --print shows.",
      cause: error,
    });
  }
  return taken ? "replaced" : "added";
}

function parseConfig(text: string, path: string): Config {
  const { value } = parseJson(text, sourceName(path));
  if (isRecord(value)) return { text, value };
  throw new Failure("invalid_argument", `${sourceName(path)} does not hold a JSON object.`, {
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
