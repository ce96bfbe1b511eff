import { landlockVersion, restrictFiles, restrictProcesses } from "./landlock.ts";
import { stringList, syscall } from "./libc.ts";
import { coverHidden, enterNamespaces } from "./namespaces.ts";
import { childVariablePrefix, type Plan, planVariable } from "./plan.ts";

/** What root keeps: chown, dac_override, fowner, fsetid, kill, setgid, setuid, net_bind_service and net_raw. */
const keptCapabilities = 0b10_0100_1111_1011;

/**
 * `uip __confine <program> [args…]`, on Linux: confines this process by the plan in its environment, then becomes the
 * program. With no plan, it exits with 0 if namespaces work here.
 */
export function launch(command: string[]): never {
  try {
    const plan = process.env[planVariable];
    if (!plan) probe();
    confine(JSON.parse(plan));
    execute(command);
  } catch (error) {
    console.error(`uip could not start it confined: ${(error as Error).message}`);
  }
  process.exit(126);
}

/** Some systems allow `unshare` and then refuse what follows, so this goes as far as a mount. */
function probe(): never {
  enterNamespaces({ network: true }, isRoot() && landlockVersion() >= 2);
  syscall("mount", "tmpfs", "/dev", "tmpfs", 0, 0);
  process.exit(0);
}

function confine(plan: Plan): void {
  const version = landlockVersion();
  // Either a user namespace or a Landlock domain must keep a child out of other processes' /proc.
  const mayKeepUsers = isRoot() && version >= 2;
  if (plan.method === "namespaces") {
    enterNamespaces(plan, mayKeepUsers);
    coverHidden(plan);
  }
  const noNewPrivileges = 38;
  syscall("prctl", noNewPrivileges, 1, 0, 0, 0);
  if (plan.method === "landlock" || plan.only) restrictFiles(plan, version);
  else if (mayKeepUsers || version >= 6) restrictProcesses(version);
  dropCapabilities();
  // Only now: a directory that was entered before it was covered would stay open.
  syscall("chdir", plan.cwd);
}

function isRoot(): boolean {
  return process.geteuid?.() === 0;
}

/** With any but `keptCapabilities`, a child might unmount the cover or open a file by its handle. */
function dropCapabilities(): void {
  const header = Uint32Array.of(0x20080522, 0);
  const sets = new Uint32Array(6);
  syscall("capget", header, sets);
  const kept = isRoot() ? keptCapabilities : 0;
  syscall(
    "capset",
    header,
    sets.map((set, index) => (index < 3 ? set & kept : 0)),
  );
}

function execute(command: string[]): void {
  // Bun ignores SIGPIPE and SIGXFSZ, and the program would inherit that.
  for (const signal of [13, 25]) syscall("rt_sigaction", signal, new Uint8Array(32), 0, 8);
  const variables = Object.entries(process.env)
    .filter(([name]) => name.startsWith(childVariablePrefix))
    .map(([name, value]) => `${name.slice(childVariablePrefix.length)}=${value}`);
  syscall("execve", command[0] ?? "", stringList(command), stringList(variables));
}
