import { openPath, syscall, trySyscall } from "./libc.ts";
import { isWithin, type Plan } from "./plan.ts";

const right = { execute: 1, write: 2, read: 4, list: 8, refer: 1 << 13, truncate: 1 << 14, connect: 1 << 16 };
const reading = right.execute | right.read | right.list;
const everything = -1;
/** The rights that a rule on anything but a directory may have. */
const fileRights = right.execute | right.write | right.read | right.truncate | right.connect;
const signalScope = 2;

/** The version of Landlock's interface, or 0 if the kernel has none. */
export function landlockVersion(): number {
  return Math.max(0, trySyscall("landlock_create_ruleset", 0, 0, 1));
}

/** Limits this process to the files that the plan allows. */
export function restrictFiles(plan: Plan, version: number): void {
  const { own, only } = plan;
  const later = (version >= 2 ? right.refer : 0) | (version >= 3 ? right.truncate : 0);
  const ruleset = new Ruleset((right.refer - 1) | later | (version >= 9 ? right.connect : 0), version);
  // Under namespaces, mounts already protect the hub.
  const allow = (path: string, rights: number): void =>
    plan.method === "landlock" ? allowAround(ruleset, plan, path, rights) : ruleset.allow(path, rights);
  for (const path of only?.read ?? []) allow(path, reading);
  for (const path of only?.write ?? ["/"]) allow(path, everything);
  for (const path of own.read) ruleset.allow(path, reading);
  for (const path of own.write) ruleset.allow(path, everything);
  ruleset.enforce();
}

/** Restricts no file. Being in a Landlock domain keeps a process from tracing others and, from version 6, signalling them. */
export function restrictProcesses(version: number): void {
  const ruleset = new Ruleset(0, version);
  ruleset.allow("/", everything);
  ruleset.enforce();
}

/** Landlock can only allow. To leave out a path, we allow each sibling of each directory that leads to it. */
function allowAround(ruleset: Ruleset, plan: Plan, path: string, rights: number): void {
  if (plan.hidden.some((hidden) => isWithin(path, hidden))) return;
  const leadsToHidden = plan.hidden.some((hidden) => isWithin(hidden, path));
  const isPinned = path === "/" || plan.pinned.includes(path);
  if (path === plan.executable) ruleset.allow(path, reading);
  else if (!leadsToHidden && !isPinned) ruleset.allow(path, rights);
  else {
    ruleset.allow(path, leadsToHidden ? right.list : reading);
    for (const entry of entriesOf(path)) allowAround(ruleset, plan, entry, rights);
  }
}

/** Symlinks are left out: what they point to is judged where it is. */
function entriesOf(directory: string): string[] {
  const { lstatSync, readdirSync } = process.getBuiltinModule("node:fs");
  try {
    if (!lstatSync(directory).isDirectory()) return [];
    return readdirSync(directory, { withFileTypes: true })
      .filter((entry) => !entry.isSymbolicLink())
      .map(({ name }) => `${directory === "/" ? "" : directory}/${name}`);
  } catch {
    return [];
  }
}

class Ruleset {
  readonly #descriptor: number;
  readonly #handled: number;

  /** Of the `handled` rights, only those that are then allowed remain. */
  constructor(handled: number, version: number) {
    const attributes = (rights: number, scope: number): BigUint64Array =>
      BigUint64Array.from([rights, 0, scope], BigInt);
    // Some kernels claim version 6, yet refuse its scopes. A ruleset with no scope must handle some right.
    const scoped = version >= 6 ? trySyscall("landlock_create_ruleset", attributes(handled, signalScope), 24, 0) : -1;
    this.#handled = scoped >= 0 ? handled : handled || right.refer;
    this.#descriptor = scoped >= 0 ? scoped : syscall("landlock_create_ruleset", attributes(this.#handled, 0), 24, 0);
  }

  /** A path that is missing, or takes no rule, stays closed. */
  allow(path: string, rights: number): void {
    const file = openPath(path);
    if (file < 0) return;
    const add = (allowed: number): number =>
      trySyscall("landlock_add_rule", this.#descriptor, 1, Uint32Array.of(allowed & this.#handled, 0, file), 0);
    if (add(rights) < 0) add(rights & fileRights);
    syscall("close", file);
  }

  enforce(): void {
    syscall("landlock_restrict_self", this.#descriptor, 0);
  }
}
