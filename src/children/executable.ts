import { resolve } from "node:path";

/**
 * The absolute path of the program that a shell would run for `command`, or undefined if there is none. Symlinks are
 * not resolved, since version managers and virtual environments choose what to run by the path.
 */
export function resolveExecutable(command: string, path: string, cwd = process.cwd()): string | undefined {
  const found = Bun.which(/[\\/]/.test(command) ? resolve(cwd, command) : command, { PATH: path, cwd });
  return found ? resolve(cwd, found) : undefined;
}

interface CommandLine {
  cmd: string[];
  windowsVerbatimArguments?: true;
}

/** Windows runs batch files, such as `npx.cmd`, only through cmd.exe, which must not interpret the arguments. */
export function commandLineFor(executable: string, args: string[], platform = process.platform): CommandLine {
  if (platform !== "win32" || !/\.(?:cmd|bat)$/i.test(executable)) return { cmd: [executable, ...args] };
  if (args.some((arg) => /[\r\n]/.test(arg))) throw new Error("a batch file cannot take an argument with a line break");
  const line = [executable, ...args].map(quoteForBatch).join(" ");
  return {
    cmd: [process.env.ComSpec ?? "cmd.exe", "/d", "/e:on", "/v:off", "/s", "/c", `"${line}"`],
    windowsVerbatimArguments: true,
  };
}

function quoteForBatch(arg: string): string {
  if (/^[\w@+./:\\-]+$/.test(arg)) return arg;
  const escaped = arg
    .replace(/(\\*)("|$)/g, "$1$1$2$2")
    // % cannot be escaped inside quotes. An empty expansion after it stops cmd.exe from reading a variable name.
    .replaceAll("%", "%%cd:~,%");
  return `"${escaped}"`;
}
