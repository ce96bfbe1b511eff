import type { Confinement, Method } from "./confinement/plan.ts";

/** Everything that decides how a child starts. */
export interface Launch {
  command: string;
  args: string[];
  /** Added to a short base of path, home, locale, temp, proxy and CA settings. */
  env: Record<string, string>;
  cwd?: string;
  /** Values to scrub from the stderr that is kept. */
  secrets?: string[];
  /** Without it, the child can reach whatever this process can. */
  confinement?: Confinement & { method: Method };
}

/** A two-way byte stream to a running program: a child's stdio, or that of a child at the far end of a tunnel. */
export interface RunningProgram {
  /** What the program prints. Reading slowly slows the program down. */
  output: ReadableStream<Uint8Array>;
  /** If the program cannot take it all at once, the result resolves when it has, or has ended. */
  write(data: string | Uint8Array): Promise<void> | undefined;
  /** Resolves once the program has ended, for whatever reason. It never rejects. */
  ended: Promise<ProgramExit>;
  /** Ends the program and everything that it started. */
  stop(): Promise<void>;
}

/** A child at the far end of a tunnel. */
export interface HostedProgram extends RunningProgram {
  /** Gives the listener its stderr as it comes, which the host has scrubbed. */
  followStderr(listener: (text: string) => void): void;
}

export interface ProgramExit {
  /** Null if a signal ended it, or it never started. */
  exitCode: number | null;
  /** Completes "The server …": "exited with code 3", "could not start: no 'npx' on PATH …". */
  summary: string;
  /** The last lines of stderr, scrubbed of secrets. */
  stderr: string;
}
