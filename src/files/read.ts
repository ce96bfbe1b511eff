import { Failure, messageOf } from "../diagnostics/failure.ts";
import { decodeText } from "../formats/text.ts";

const reasons: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a directory",
  EACCES: "permission was denied",
};

/** The text of a file that a user names, or of stdin for `-`. */
export async function readTextFile(path: string, maxBytes: number): Promise<string> {
  return decodeText(await readBytes(path, maxBytes), sourceName(path));
}

export function sourceName(path: string): string {
  return path === "-" ? "stdin" : path;
}

/** Counts as it reads, since a pipe has no size to check first. */
async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === "-" ? Bun.stdin : Bun.file(path)).stream()) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const reason = reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new Failure("invalid_argument", `Cannot read ${sourceName(path)}: ${reason}.`, {
      instructions: `Check the path. A relative one starts at ${process.cwd()}.`,
      cause: error,
    });
  }
  if (size > maxBytes) {
    const limit = maxBytes >= 2 ** 20 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes} bytes`;
    throw new Failure("too_large", `${sourceName(path)} is larger than the limit of ${limit}.`, {
      instructions: "Check that it is the right file, or make it smaller.",
    });
  }
  return Buffer.concat(chunks);
}
