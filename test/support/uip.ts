import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { split } from "shlex";

export const executable = join(import.meta.dir, "../../dist/uip");

interface RunOptions {
  env?: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
  cwd?: string;
}

export interface Ran {
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** Undefined when stdout is not JSON. */
  envelope: any;
}

/** One user's machine: an empty home, and a PATH with neither Node nor Bun on it. Use it with `await using`. */
export class Machine {
  readonly directory = mkdtempSync(join(tmpdir(), "uip-"));
  readonly home = join(this.directory, ".uip");
  readonly env: Record<string, string> = {
    HOME: this.directory,
    UIP_HOME: this.home,
    PATH: join(this.directory, "bin"),
  };
  readonly #started: Bun.Subprocess[] = [];

  constructor(readonly program = [executable]) {}

  /** A machine that is logged in to its embedded hub, with Shared as the default folder. */
  static async withHub() {
    const machine = new Machine();
    await machine.logInLocally();
    return machine;
  }

  async logInLocally() {
    await this.data("login --local");
    this.env.UIPATH_FOLDER_PATH = "Shared";
  }

  /** Starts `uip`; it is ended with the machine. A string is split as a shell would. */
  spawn(command: string | string[], { env, cwd }: RunOptions = {}) {
    const child = Bun.spawn([...this.program, ...(typeof command === "string" ? split(command) : command)], {
      env: { ...this.env, ...env },
      cwd: cwd ?? this.directory,
      stdin: "pipe",
      stdout: "pipe",
      stderr: "pipe",
    });
    this.#started.push(child);
    return child;
  }

  async run(command: string | string[], options: RunOptions = {}): Promise<Ran> {
    const child = this.spawn(command, options);
    if (options.stdin) child.stdin.write(options.stdin);
    child.stdin.end();
    const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { exitCode: child.exitCode, stdout, stderr, envelope: parsed(stdout) };
  }

  /** The `Data` of a command that must succeed. */
  async data(command: string | string[], options?: RunOptions) {
    const { exitCode, envelope, stdout, stderr } = await this.run(command, options);
    if (exitCode !== 0) throw new Error(`uip ${command} exited with ${exitCode}:\n${stdout}${stderr}`);
    return envelope.Data;
  }

  /** Runs a command again and again, until its `Data` is as wanted. */
  async until(command: string, isWanted: (data: any) => unknown) {
    for (const deadline = Date.now() + 25_000; ; await Bun.sleep(100)) {
      const data = await this.data(command);
      if (isWanted(data)) return data;
      if (Date.now() > deadline) throw new Error(`uip ${command} still gives ${JSON.stringify(data)}`);
    }
  }

  /** Starts a command that prints its envelope and keeps running. */
  async start(command: string | string[], options?: RunOptions) {
    const child = this.spawn(command, options);
    const stderr = child.stderr.text();
    let printed = "";
    for await (const chunk of child.stdout.values({ preventCancel: true })) {
      printed += Buffer.from(chunk);
      if (parsed(printed)) break;
    }
    if (parsed(printed)?.Result !== "Success") throw new Error(`uip ${command} failed:\n${printed}${await stderr}`);
    const stop = async (signal: NodeJS.Signals = "SIGTERM") => {
      child.kill(signal);
      await child.exited;
    };
    return { data: parsed(printed).Data, child, stderr, stop };
  }

  /** Starts `hub serve` on a free port, unless `flags` name one. */
  async serve(flags = "", options?: RunOptions) {
    const hub = await this.start(`hub serve ${flags.includes("--port") ? "" : "--port 0"} ${flags}`, options);
    return { ...hub, url: hub.data.url as string };
  }

  async write(name: string, content: string | Uint8Array) {
    const path = join(this.directory, name);
    await Bun.write(path, content);
    return path;
  }

  async [Symbol.asyncDispose]() {
    for (const child of this.#started) child.kill("SIGKILL");
    await Promise.all(this.#started.map((child) => child.exited));
    rmSync(this.directory, { recursive: true, force: true });
  }
}

function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
