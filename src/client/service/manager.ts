import { Failure } from "../../diagnostics/failure.ts";

/** A command to run at login. Nothing here is secret. */
export interface Service {
  name: string;
  command: [string, ...string[]];
  environment: Record<string, string>;
  /** For a manager that keeps no log of its own. */
  logFile: string;
}

/** One system's way to run a user's program at login. */
export interface ServiceManager {
  name: string;
  /** The program that controls it. */
  program: string;
  /** Arguments with which that program succeeds if this user can have services. */
  probe: string[];
  /** Whether a definition can set variables. */
  setsEnvironment: boolean;
  file(name: string): string;
  definition(service: Service): string;
  /** How the file is written, if not as UTF-8. */
  encode?(definition: string): Uint8Array;
  /** Registers the file, and starts it in place of any earlier version. */
  start(name: string): Promise<void>;
  /** Stops it and undoes `start`, calling `removeFile` at the right moment. */
  remove(name: string, removeFile: () => void): Promise<void>;
  isRunning(name: string): Promise<boolean>;
  /** A command that shows its log. */
  logs(service: Pick<Service, "name" | "logFile">): string;
}

/** Runs a manager's program. `output` is its stdout, then its stderr. */
export async function attempt(...command: string[]): Promise<{ ok: boolean; output: string }> {
  // Stopping a hub waits for its calls and jobs.
  const child = Bun.spawn(command, { stdio: ["ignore", "pipe", "pipe"], timeout: 200_000, windowsHide: true });
  const [stdout, stderr, exitCode] = await Promise.all([
    new Response(child.stdout).text(),
    new Response(child.stderr).text(),
    child.exited,
  ]);
  return { ok: exitCode === 0, output: (stdout + stderr).trim() };
}

/** The same, but it must succeed. */
export async function run(...command: string[]): Promise<void> {
  const { ok, output } = await attempt(...command);
  if (ok) return;
  throw new Failure("execution_failed", `'${command.join(" ")}' failed: ${output || "it gave no reason."}`, {
    instructions: "Mend that, then run this command again.",
  });
}

export function xmlText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
