import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { findFolder } from "../folders.ts";
import type { InFolder } from "../servers/read.ts";
import type { Write } from "../servers/write.ts";
import { ProcessNames } from "./process-names.ts";

/** One list in a manifest, and how its entries relate to what a folder holds. */
export interface Section<Row = object> {
  key: "processes" | "servers" | "agents";
  noun: "process" | "server" | "agent";
  /** Undefined where the target has no such things. */
  list(context: Context): Promise<Row[] | undefined>;
  /** What identifies a row, in any case. */
  nameOf(row: Row): string;
  /** For a row that no entry can describe: why. It is neither exported nor pruned. */
  whyLeftOut?(row: Row): string | undefined;
  describe(context: Context, row: Row): Promise<Payload>;
  /** Checks an entry, and works out the write that would make the folder agree with it. */
  plan(context: Context, entry: Payload, rows: Row[]): Promise<Step>;
  deletion(context: Context, row: Row): Write;
}

export interface Context extends InFolder {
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

export async function contextFor(folder: InFolder, warn: Context["warn"]): Promise<Context> {
  const role = folder.client.target === "hub" ? (await findFolder(folder.client, folder.folderKey)).Role : undefined;
  // Such a user is shown no settings, and a manifest made from that would erase them wherever it was applied.
  if (role === "user") {
    throw new Failure("permission_denied", "This needs the editor role in the folder.", {
      instructions: "Ask an admin for it: 'uip hub user grant <name> --role editor'.",
    });
  }
  return { ...folder, isAdmin: role === "admin", processes: new ProcessNames(folder), warn };
}
