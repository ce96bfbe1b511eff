import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { findFolder } from "../folders.ts";
import type { InFolder } from "../servers/read.ts";
import type { Write } from "../servers/write.ts";
import { ProcessNames } from "./process-names.ts";

/** One list in a manifest, and how its entries relate to what a folder holds. */
export interface Section<Row = object> {
  key: "processes" | "servers" | "toolsets" | "agents";
  noun: "process" | "server" | "toolset" | "agent";
  /** Undefined where the target has no such things. */
  list(context: ManifestContext): Promise<Row[] | undefined>;
  /** The row's unique name. Case is ignored. */
  nameOf(row: Row): string;
  /** Why no entry can describe this row, if so. Such a row is neither exported nor pruned. */
  whyLeftOut?(row: Row): string | undefined;
  describe(context: ManifestContext, row: Row): Promise<Payload>;
  /** Checks an entry, and works out the write that would make the folder agree with it. */
  plan(context: ManifestContext, entry: Payload, rows: Row[]): Promise<Step>;
  deletion(context: ManifestContext, row: Row): Write;
}

export interface ManifestContext extends InFolder {
  isAdmin: boolean;
  processes: ProcessNames;
  warn(message: string): void;
}

/** `restated`: nothing differs but secrets, which cannot be read back to compare, and so are sent again. */
export type Status = "created" | "updated" | "restated" | "unchanged" | "deleted";

export interface Step {
  name: string;
  status: Status;
  /** Its reply may hold `warnings`. */
  write: Write;
  lostSecrets?: string[];
}

export async function manifestContext(folder: InFolder, warn: ManifestContext["warn"]): Promise<ManifestContext> {
  const role = folder.client.target === "hub" ? (await findFolder(folder.client, folder.folderKey)).Role : undefined;
  // The lower roles cannot read settings, so applying their export would erase them.
  if (role === "reader" || role === "user") {
    throw new Failure("permission_denied", "This needs the editor role in the folder.", {
      instructions: "Ask an admin for it: 'uip hub user grant <name> --role editor'.",
    });
  }
  return { ...folder, isAdmin: role === "admin", processes: new ProcessNames(folder), warn };
}

/** Runs a check of one part of a manifest. Field names in its errors get `path` as a prefix. */
export async function atPath<Result>(path: string, check: () => Promise<Result>): Promise<Result> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const problems = Object.entries(error.details.fields ?? {});
    const named = problems.filter(([field]) => error.message.includes(`${field}: `) && field !== "");
    const message = named.reduce(
      (text, [field]) => text.replace(new RegExp(`(?<=^| )${RegExp.escape(field)}: `), () => `${path}.${field}: `),
      error.message,
    );
    const fields =
      named.length > 0 ? named.map(([field, problem]) => [`${path}.${field}`, problem]) : [[path, [error.message]]];
    throw new Failure(error.code, named.length > 0 ? message : `${path}: ${message}`, {
      ...error.details,
      fields: Object.fromEntries(fields),
    });
  }
}
