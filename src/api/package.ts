import * as v from "valibot";
import { fields, text } from "./schema.ts";

/** As Subresource Integrity writes a hash: npm's own for its packages, and the SHA-256 of the file for a bundle. */
export const integrity = v.pipe(
  v.string(),
  v.regex(/^sha(?:1|256|384|512)-[\w+/]{27,86}={0,2}$/, "must be a hash such as sha512-…, as 'export' shows it."),
);

export const packageReference = fields({ name: text(1, 214), version: text(1, 256), integrity });

export type PackageReference = v.InferOutput<typeof packageReference>;

/** What runs a package's JavaScript: this executable, or the `node` on the PATH. */
export const runtimes = ["builtin", "node"] as const;

export type Runtime = (typeof runtimes)[number];

export const runtimeFlag = {
  runtime: { type: "enum", options: runtimes, description: "What runs a package's JavaScript (default: builtin)" },
} as const;

/** Something that a bundle or a `server.json` asks its user for. */
export interface Input {
  key: string;
  type: "string" | "number" | "boolean" | "directory" | "file";
  description?: string;
  required?: boolean;
  sensitive?: boolean;
  /** Its value has an item a line. */
  multiple?: boolean;
  default?: string;
  choices?: string[];
  min?: number;
  max?: number;
}

/** npm hashes with SHA-512, or SHA-1 in old packages. */
export function isFromNpm({ integrity }: PackageReference): boolean {
  return !integrity.startsWith("sha256-");
}

export function labelOf({ name, version }: PackageReference): string {
  return `${name}@${version}`;
}
