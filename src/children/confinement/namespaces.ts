import { currentDirectory, openPath, syscall, trySyscall } from "./libc.ts";
import { isWithin, type Plan } from "./plan.ts";

const namespace = { mount: 0x20000, user: 0x10000000, network: 0x40000000 };
const flag = { readOnly: 1, noSuidDevExec: 14, remount: 32, bind: 0x1000, recursive: 0x4000, slave: 0x80000 };

/**
 * Moves this process to namespaces of its own. In a user namespace root has no rights over other users' files, so it
 * does without one if `mayKeepUsers`.
 */
export function enterNamespaces({ network }: Pick<Plan, "network">, mayKeepUsers: boolean): void {
  const wanted = namespace.mount | (network ? 0 : namespace.network);
  if (!mayKeepUsers || trySyscall("unshare", wanted) < 0) {
    const [user, group] = [process.geteuid?.(), process.getegid?.()];
    syscall("unshare", wanted | namespace.user);
    writeTo("/proc/self/setgroups", "deny");
    writeTo("/proc/self/uid_map", `${user} ${user} 1`);
    writeTo("/proc/self/gid_map", `${group} ${group} 1`);
  }
  // Disks that are mounted later still appear here, and our mounts appear nowhere else.
  syscall("mount", 0, "/", 0, flag.recursive | flag.slave, 0);
  if (!network) raiseLoopback();
}

/** Covers each hidden directory with an empty one, in which only the child's own directories appear. */
export function coverHidden({ hidden, own, executable, pinned }: Plan): void {
  const opened = [...own.write, ...own.read].map((path) => ({ path, source: `/proc/self/fd/${openPath(path)}` }));
  if (trySyscall("mount", executable, executable, 0, flag.bind, 0) === 0) makeReadOnly(executable);
  if (hidden[0]) pin(pinned, hidden[0]);
  for (const directory of hidden) {
    syscall("mount", "tmpfs", directory, "tmpfs", flag.noSuidDevExec, "mode=0700");
    for (const { path, source } of opened.filter(({ path }) => isWithin(path, directory))) {
      makeDirectories(path);
      syscall("mount", source, path, 0, flag.bind | flag.recursive, 0);
      if (own.read.includes(path)) makeReadOnly(path);
    }
    makeReadOnly(directory);
  }
}

/**
 * Linux refuses to move or delete a mount point, wherever in the namespace it is one. So we mount on these paths in a
 * copy of the tree at `stage`, which is covered next. Mounts on the paths themselves would make renames across them fail.
 */
function pin(paths: string[], stage: string): void {
  syscall("mount", "/", stage, 0, flag.bind | flag.recursive, 0);
  for (const path of paths.toSorted((a, b) => b.length - a.length)) {
    const target = `/proc/self/fd/${openPath(stage + path)}`;
    // A directory takes a file system, and a symlink takes a file.
    if (trySyscall("mount", "tmpfs", target, "tmpfs", flag.readOnly, 0) < 0)
      syscall("mount", "/dev/null", target, 0, flag.bind, 0);
  }
}

function makeReadOnly(path: string): void {
  // A remount in a user namespace must repeat the mount's restrictions.
  const status = new BigUint64Array(15);
  syscall("statfs", path, status);
  const restrictions = Number(status[10]) & flag.noSuidDevExec;
  syscall("mount", 0, path, 0, flag.remount | flag.bind | flag.readOnly | restrictions, 0);
}

function makeDirectories(path: string): void {
  for (const { index } of `${path}/`.matchAll(/(?<=.)\//g))
    trySyscall("mkdirat", currentDirectory, path.slice(0, index), 0o700);
}

/** The child's own loopback lets it talk to what it starts, such as a browser. */
function raiseLoopback(): void {
  const [internet, datagram, setFlags, up] = [2, 2, 0x8914, 1];
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeUInt16LE(up, 16);
  const socket = syscall("socket", internet, datagram, 0);
  syscall("ioctl", socket, setFlags, request);
  syscall("close", socket);
}

function writeTo(path: string, text: string): void {
  const writeOnly = 1;
  const file = syscall("openat", currentDirectory, path, writeOnly);
  syscall("write", file, text, text.length);
  syscall("close", file);
}
