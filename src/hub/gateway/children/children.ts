import type { LogLine, RunningChild } from "../../../api/routes/children.ts";
import { memoryByGroup } from "../../../children/memory.ts";
import type { HostedProgram, Launch, ProgramExit, RunningProgram } from "../../../children/program.ts";
import { spawnChild } from "../../../children/spawn.ts";
import { StderrLines } from "../../../children/stderr-lines.ts";
import type { Hub, Service } from "../../hub.ts";
import type { StoredServer } from "../../registry/servers.ts";
import { now } from "../../store/tables.ts";
import { ServerLogs } from "./logs.ts";

/** What the pool knows of a child. */
interface ChildOwner {
  server: StoredServer;
  /** Missing if users share it. */
  user?: string;
  activity(): Pick<RunningChild, "state" | "calls" | "callsInFlight">;
}

type Child = ChildOwner & { pid?: number; startedAt: string; wasStopped?: boolean };

/** The servers' children that run in this process. Their starts, stderr and exits go to their servers' logs. */
export class Children implements Service {
  readonly #running = new Set<Child>();
  readonly #logs: ServerLogs;

  constructor(private readonly hub: Hub) {
    this.#logs = hub.service(ServerLogs);
  }

  spawn(launch: Launch, owner: ChildOwner): RunningProgram {
    const stderr = new StderrLines(launch.secrets ?? []);
    const collect = (): void => this.#log(child, stderr.take());
    const program = spawnChild(launch, (text) => {
      stderr.add(text);
      this.#logs.collectFrom(collect);
    });
    const child = { ...owner, pid: program.pid, startedAt: now() };
    if (child.pid) this.#started(child);
    void program.ended.then((exit) => {
      stderr.end();
      collect();
      this.#ended(child, exit);
    });
    return notingStop(program, child);
  }

  /** For a child on a host's machine. */
  hosted(program: HostedProgram, owner: ChildOwner): RunningProgram {
    const child = { ...owner, startedAt: now() };
    const stderr = new StderrLines([]);
    const collect = (): void => this.#log(child, stderr.take());
    program.followStderr((text) => {
      stderr.add(text);
      this.#logs.collectFrom(collect);
    });
    this.#started(child);
    void program.ended.then((exit) => {
      collect();
      this.#ended(child, { ...exit, summary: exit.summary.slice(0, 1000) });
    });
    return notingStop(program, child);
  }

  async list(): Promise<RunningChild[]> {
    const running = [...this.#running];
    const memory = running.some(({ pid }) => pid) ? await memoryByGroup() : undefined;
    return running.map(({ server, user, pid, startedAt, activity }) => ({
      folderKey: server.folderKey,
      server: server.slug,
      user,
      pid,
      startedAt,
      ageSeconds: Math.floor((Date.now() - Date.parse(startedAt)) / 1000),
      memoryBytes: pid && memory?.get(pid),
      ...activity(),
      replica: this.hub.isReplica ? this.hub.replicaId : undefined,
    }));
  }

  /** The pool ends the children. */
  async close(): Promise<void> {}

  #started(child: Child): void {
    this.#running.add(child);
    this.#note(child, "start", "started", "info");
  }

  #ended(child: Child, { summary }: ProgramExit): void {
    this.#running.delete(child);
    const { wasStopped } = child;
    this.#note(child, "exit", wasStopped ? "was stopped by the hub" : summary, wasStopped ? "info" : "warn");
  }

  #note(child: Child, kind: LogLine["kind"], event: string, level: "info" | "warn"): void {
    const { server, user, pid } = child;
    this.#log(child, [{ at: now(), kind, text: `The child ${event.replace(/\.$/, "")}.` }]);
    this.hub.events[level](
      `${server.slug}: ${user ? `${user}'s` : "the shared"} child${pid ? ` ${pid}` : ""} ${event}`,
    );
  }

  #log({ server, pid, user }: Child, lines: Pick<LogLine, "at" | "kind" | "text">[]): void {
    if (lines.length > 0)
      this.#logs.add(
        server.id,
        lines.map(({ at, kind, text }) => ({ at, kind, pid, user, text })),
      );
  }
}

function notingStop(program: RunningProgram, child: Child): RunningProgram {
  return {
    ...program,
    stop() {
      child.wasStopped = true;
      return program.stop();
    },
  };
}
