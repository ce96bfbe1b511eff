import manifest from "../package.json" with { type: "json" };

export const version: string = manifest.version;

/** The command line that starts this program again. From source, `execPath` is Bun and needs the entry point. */
export function selfCommand(): [string, ...string[]] {
  return Bun.isStandaloneExecutable ? [process.execPath] : [process.execPath, Bun.main];
}
