import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Plan } from "./plan.ts";

/** The words that run a program under macOS's sandbox. Paths are parameters, so that none is read as a rule. */
export function sandboxCommand({ hidden, own, only, network, executable, pinned }: Plan): string[] {
  const parameters: string[] = [];
  const filters = (kind: string, paths: string[]): string[] =>
    paths.map((path) => `(${kind} (param "P${parameters.push(path) - 1}"))`);
  const within = (paths: string[]): string[] => filters("subpath", paths);
  const sockets = (paths: string[]): string[] => within(paths).map((path) => `(remote unix-socket ${path})`);
  // A rule with no filter would match everything.
  const rule = (action: string, matching: string[]): string[] =>
    matching.length > 0 ? [`(${action} ${matching.join(" ")})`] : [];
  // The last rule that matches decides.
  const profile = [
    "(version 1) (allow default)",
    "(deny signal process-info*) (allow signal process-info* (target same-sandbox))",
    ...(only ? ["(deny file-read-data file-write*)", '(allow file-read-data (literal "/"))'] : []),
    ...rule("allow file-read-data", within(only?.read ?? [])),
    ...rule("allow file-read-data file-write*", within(only?.write ?? [])),
    ...rule("deny file-read-data file-write*", within(hidden)),
    ...rule("deny network-outbound", sockets(hidden)),
    ...rule("allow file-read-data", within(own.read)),
    ...rule("allow file-read-data file-write*", within(own.write)),
    ...rule("allow network-outbound", sockets(own.write)),
    ...rule("deny file-write*", filters("literal", [executable])),
    ...rule("deny file-write-unlink", filters("literal", pinned)),
    ...(network ? [] : ["(deny network*)"]),
  ];
  const definitions = parameters.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return ["/usr/bin/sandbox-exec", ...definitions, "-p", profile.join("\n")];
}

/** Tries a real profile: a program must run, write in its own directory, and fail to read a hidden file. */
export function sandboxWorks(): boolean {
  if (!Bun.which("/usr/bin/sandbox-exec")) return false;
  const home = realpathSync(mkdtempSync(join(tmpdir(), "uip-probe-")));
  try {
    const cwd = join(home, "own");
    mkdirSync(cwd);
    writeFileSync(join(home, "hidden"), "text");
    const own = { write: [cwd], read: [] };
    const executable = process.execPath;
    const plan: Plan = { method: "sandbox-exec", hidden: [home], own, network: true, cwd, executable, pinned: [home] };
    const script = "echo text >file && /bin/cat file && ! /bin/cat ../hidden";
    return Bun.spawnSync([...sandboxCommand(plan), "/bin/sh", "-c", script], { cwd, env: {} }).success;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
