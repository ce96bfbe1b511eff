import { CString, dlopen, type Pointer, ptr, read } from "bun:ffi";

/** The numbers of the system calls that we use. Each call has the same meaning on both processors. */
const numbers = {
  ...(process.arch === "arm64"
    ? { openat: 56, close: 57, write: 64, ioctl: 29, socket: 198, chdir: 49, mkdirat: 34, statfs: 43 }
    : { openat: 257, close: 3, write: 1, ioctl: 16, socket: 41, chdir: 80, mkdirat: 258, statfs: 137 }),
  ...(process.arch === "arm64"
    ? { mount: 40, unshare: 97, prctl: 167, capget: 90, capset: 91, rt_sigaction: 134, execve: 221 }
    : { mount: 165, unshare: 272, prctl: 157, capget: 125, capset: 126, rt_sigaction: 13, execve: 59 }),
  landlock_create_ruleset: 444,
  landlock_add_rule: 445,
  landlock_restrict_self: 446,
};

type Call = keyof typeof numbers;
type Argument = number | string | NodeJS.TypedArray;

// musl answers to this name too.
const libc = dlopen("libc.so.6", {
  syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
  __errno_location: { returns: "ptr" },
  strerror: { args: ["i32"], returns: "ptr" },
}).symbols;
const errno = libc.__errno_location() as Pointer;

/** Holds what the kernel is given the address of, so that it is not collected first. */
const held: NodeJS.TypedArray[] = [];

export const currentDirectory = -100;

/** Makes a Linux system call. The result is negative if it failed. */
export function trySyscall(call: Call, ...args: Argument[]): number {
  const [a = 0, b = 0, c = 0, d = 0, e = 0] = args.map(toWord);
  return libc.syscall(numbers[call], a, b, c, d, e);
}

export function syscall(call: Call, ...args: Argument[]): number {
  const result = trySyscall(call, ...args);
  if (result >= 0) return result;
  const reason = new CString(libc.strerror(read.i32(errno)) as Pointer);
  throw new Error(`${[call, ...args.filter((arg) => typeof arg === "string")].join(" ")}: ${reason}`);
}

/** A list of strings that ends in a null pointer, as `execve` takes. */
export function stringList(strings: string[]): BigUint64Array {
  return BigUint64Array.from([...strings.map(toWord), 0], BigInt);
}

/** Opens a path only to name it in other calls. A symlink is not followed. Negative if it is not there. */
export function openPath(path: string): number {
  const [pathOnly, closeOnExec, noFollow] = [0x200000, 0x80000, process.arch === "arm64" ? 0x8000 : 0x20000];
  return trySyscall("openat", currentDirectory, path, pathOnly | closeOnExec | noFollow);
}

function toWord(argument: Argument): number {
  if (typeof argument === "number") return argument;
  const bytes = typeof argument === "string" ? Buffer.from(`${argument}\0`) : argument;
  held.push(bytes);
  return ptr(bytes);
}
