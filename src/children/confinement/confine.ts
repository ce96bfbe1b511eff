import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { type Confinement, childVariablePrefix, isWithin, type Method, type Plan, planVariable } from "./plan.ts";
import { launcher, singleThreaded } from "./probe.ts";
import { sandboxCommand } from "./sandbox-exec.ts";

/** What `Bun.spawn` is given. */
interface Start {
  cmd: string[];
  env: Record<string, string>;
  cwd: string;
}

/** What a child may still use when it is limited to a list of paths. */
const system = {
  read: "/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /opt /nix/store /snap /proc /sys /System /Library",
  write: "/dev/null /dev/zero /dev/full /dev/random /dev/urandom",
};

/** Whether a confined child would find this path closed. */
export function isHidden(path: string, hidden: string[]): boolean {
  return real([path]).some((resolved) => real(hidden).some((directory) => isWithin(resolved, directory)));
}

/** Wraps a program's command and environment so that it starts confined. */
export function confine(start: Start, confinement: Confinement & { method: Method }): Start {
  const hidden = [...confinement.hidden, ...(confinement.alsoHidden?.() ?? [])];
  const plan = planFor(start, { ...confinement, hidden });
  prepareHome(plan, start.env.HOME);
  const env = { ...start.env, ...temporaryDirectory(plan, start.env.TMPDIR) };
  if (plan.method === "sandbox-exec") return { ...start, env, cmd: [...sandboxCommand(plan), ...start.cmd] };
  const marked = Object.entries(env).map(([name, value]) => [childVariablePrefix + name, value]);
  return {
    cmd: [...launcher, ...start.cmd],
    env: { ...singleThreaded, ...Object.fromEntries(marked), [planVariable]: JSON.stringify(plan) },
    cwd: "/",
  };
}

function planFor({ cmd, cwd }: Start, { hidden, own, only, ...rest }: Confinement & { method: Method }): Plan {
  const directories = real(hidden);
  const [executable = process.execPath] = real([process.execPath]);
  // A path below a writable one is allowed already, and the child could have made it a symlink to anywhere.
  const allowed = (paths: string[]): string[] =>
    real(
      paths.filter(
        (path) => ![...own.write, ...(only?.write ?? [])].some((open) => open !== path && isWithin(path, open)),
      ),
    );
  return {
    ...rest,
    cwd: realpathSync(cwd),
    executable,
    hidden: directories.filter((path) => !directories.some((other) => other !== path && isWithin(path, other))),
    own: { write: real(own.write), read: real(own.read) },
    only: only && {
      write: allowed([...only.write, ...system.write.split(" ")]),
      read: allowed([...only.read, ...system.read.split(" "), cwd, ...cmd.slice(0, 1)]),
    },
    pinned: [...new Set([...hidden, executable].flatMap(stepsTo))].filter(
      (path) => !directories.some((directory) => isWithin(path, directory)) && path !== executable,
    ),
  };
}

/** Each entry that is looked up on the way to a path, at its real place. */
function stepsTo(path: string): string[] {
  const parent = dirname(path);
  if (parent === path || !existsSync(path)) return [];
  const place = realpathSync(parent);
  const entry = join(place, basename(path));
  const beyond = lstatSync(entry).isSymbolicLink() ? stepsTo(resolve(place, readlinkSync(entry))) : [];
  return [...stepsTo(parent), entry, ...beyond];
}

/** Resolves symlinks, and leaves out what does not exist. */
function real(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}

/** Under Landlock nothing can be created beside $UIP_HOME, so the directories that package runners need are made first. */
function prepareHome({ method, only, pinned }: Plan, home: string | undefined): void {
  if (method !== "landlock" || only || !home || !real([home]).some((path) => pinned.includes(path))) return;
  for (const name of [".npm", ".cache", ".config", ".local/share", ".local/state"]) {
    try {
      mkdirSync(join(home, name), { recursive: true, mode: 0o700 });
    } catch {
      // Then the child could not have made it either.
    }
  }
}

/** A child that may not create files in the usual place for temporary ones uses its own directory. */
function temporaryDirectory({ method, only, own, pinned }: Plan, usual = tmpdir()): { TMPDIR?: string } {
  const isClosed = (path: string): boolean =>
    (method === "landlock" && pinned.includes(path)) || (!!only && !only.write.some((open) => isWithin(path, open)));
  return own.write[0] && real([usual]).some(isClosed) ? { TMPDIR: own.write[0] } : {};
}
