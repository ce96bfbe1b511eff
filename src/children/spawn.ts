import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../diagnostics/failure.ts";
import { scrub } from "../diagnostics/scrub.ts";
import { selfCommand } from "../self.ts";
import { confine } from "./confinement/confine.ts";
import { baseEnvironment, selfEnvironment } from "./environment.ts";
import { commandLineFor, resolveExecutable } from "./executable.ts";
import { watchJobObject } from "./job-object.ts";
import { StderrTail, StdinWriter } from "./pipes.ts";
import { type ProcessTree, watchGroup } from "./process-group.ts";
import type { Launch, ProgramExit, RunningProgram } from "./program.ts";

interface Child extends RunningProgram {
  /** Undefined if it could not start. */
  pid: number | undefined;
  /** Closes stdin after all that was written. */
  endInput(): void;
}

/** A run of this program, with no stdin. */
interface SelfRun {
  pid: number;
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  /** The exit code, which is 128 plus the signal's number if one ended it. */
  exited: Promise<number>;
  /** Ends it and everything that it started. */
  stop(): Promise<void>;
}

const onWindows = process.platform === "win32";

/** How long a child has to exit after its stdin closes, and then after SIGTERM. */
const inputGraceMs = 500;
const signalGraceMs = 2000;
/** A process that left the child's group may hold stderr open for ever. */
const stderrGraceMs = 250;

/** Starts a program that ends, with its whole tree, no later than this process. It never throws. */
export function spawnChild(launch: Launch, onStderr?: (text: string) => void): Child {
  try {
    return supervise(start(launch), launch.secrets ?? [], onStderr);
  } catch (error) {
    return failedToStart(scrub(`could not start: ${messageOf(error)}`, launch.secrets ?? []));
  }
}

/** Why a program could not start, as far as can be told without starting it. */
export function whyUnstartable(launch: Launch): string | undefined {
  try {
    return void locate(launch);
  } catch (error) {
    return messageOf(error);
  }
}

/** Runs this program again, with this process's environment and `env`. It does not outlive this process. */
export function spawnSelf(args: string[], env: Record<string, string> = {}): SelfRun {
  const child = Bun.spawn([...selfCommand(), ...args], {
    stdio: ["ignore", "pipe", "pipe"],
    env: selfEnvironment(env),
    detached: !onWindows,
    windowsHide: true,
  });
  // No job object on Windows: it would also kill detached job runners, and a direct child dies with us anyway.
  const endTree = endOnce(onWindows ? { end: async () => child.kill() } : watchGroup(child.pid));
  void child.exited.then(endTree);
  const stop = async (): Promise<void> => void (await Promise.all([endTree(), child.exited]));
  return { pid: child.pid, stdout: child.stdout, stderr: child.stderr, exited: child.exited, stop };
}

/** Runs this program again and lets it outlive this process. Returns its process id. */
export function spawnDetached(args: string[], env: Record<string, string> = {}): number {
  const child = Bun.spawn([...selfCommand(), ...args], {
    stdio: ["ignore", "ignore", "ignore"],
    env: selfEnvironment(env),
    detached: true,
    windowsHide: true,
  });
  child.unref();
  return child.pid;
}

type Piped = Bun.Subprocess<"pipe", "pipe", "pipe">;

function locate({
  command,
  args,
  env: own,
  cwd = process.cwd(),
}: Launch): Required<Omit<Launch, "secrets" | "confinement">> {
  if (!existsSync(cwd)) throw new Error(`its working directory ${cwd} does not exist`);
  const env = baseEnvironment(own);
  const path = env.PATH ?? "";
  const executable = resolveExecutable(command, path, cwd);
  if (!executable) throw new Error(whyNotFound(command, path, cwd));
  return { command: executable, args, env, cwd };
}

function start(launch: Launch): Piped {
  const { command, args, env, cwd } = locate(launch);
  const plain = { ...commandLineFor(command, args), env, cwd };
  return Bun.spawn({
    ...(launch.confinement ? confine(plain, launch.confinement) : plain),
    stdio: ["pipe", "pipe", "pipe"],
    detached: !onWindows,
    windowsHide: true,
  });
}

function whyNotFound(command: string, path: string, cwd: string): string {
  if (!/[\\/]/.test(command)) return `no '${command}' on PATH (${path || "empty"})`;
  const file = resolve(cwd, command);
  return existsSync(file) ? `${file} is not executable` : `${file} does not exist`;
}

function supervise(child: Piped, secrets: string[], onStderr?: (text: string) => void): Child {
  const endTree = endOnce(onWindows ? watchJobObject(child.pid) : watchGroup(child.pid));
  const input = new StdinWriter(child.stdin);
  const tail = new StderrTail(child.stderr, secrets, onStderr);
  let killReason: string | undefined;

  const ended = child.exited.then(async (): Promise<ProgramExit> => {
    input.end();
    void endTree();
    await waitAtMost(stderrGraceMs, tail.complete);
    const { exitCode, signalCode } = child;
    const summary = killReason ?? (signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`);
    return { exitCode, summary, stderr: tail.close() };
  });

  return {
    pid: child.pid,
    output: child.stdout,
    ended,
    write(data) {
      if (input.write(data)) return input.drained;
      killReason = "stopped reading its input";
      return void endTree();
    },
    endInput: () => input.end(),
    async stop() {
      input.end();
      await waitAtMost(inputGraceMs, child.exited);
      await Promise.all([endTree(), ended]);
    },
  };
}

function failedToStart(summary: string): Child {
  return {
    pid: undefined,
    output: new Blob().stream(),
    ended: Promise.resolve({ exitCode: null, summary, stderr: "" }),
    write: () => undefined,
    endInput() {},
    async stop() {},
  };
}

/** A tree is ended only once, because its pid may be reused afterwards. */
function endOnce(tree: ProcessTree): () => Promise<void> {
  let ending: Promise<void> | undefined;
  return () => (ending ??= tree.end(signalGraceMs));
}

function waitAtMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    void work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
