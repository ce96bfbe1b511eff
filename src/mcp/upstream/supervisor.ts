import { once } from "node:events";
import type { Log } from "../../diagnostics/log.ts";
import { type Call, ownCall } from "../call.ts";
import { SessionRefused, stopped, Undelivered, UpstreamFailure } from "../failures.ts";
import type { Intake } from "../intake.ts";
import { Json } from "../json.ts";
import type { Limits, Reply } from "../message.ts";
import { changingLists } from "../revisions.ts";
import { isHousekeeping } from "./attribution.ts";
import { Subscribers } from "./subscribers.ts";
import { OpenTasks } from "./tasks.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";
import { orTimeout } from "./upstream.ts";

interface SupervisorOptions {
  open(owner: UpstreamOwner): Promise<Upstream>;
  limits(): Limits;
  intake?: Intake;
  log: Log;
  spansUsers?: boolean;
  opened?(): void;
  /** An upstream that was serving has broken. */
  broke?(failure: Error): void;
}

const pingTimeoutMs = 5000;

/** One upstream, from when it is first needed until it has been closed. */
interface Run {
  ready: Promise<Upstream>;
  upstream?: Upstream;
  lifetime: AbortController;
  calls: number;
  /** Set by the first call that may have left something in the server. */
  tasks?: OpenTasks;
}

/**
 * Keeps a server available while its processes and sessions come and go. It opens an upstream on demand, replaces one
 * that broke, and restores subscriptions.
 */
export class Supervisor {
  readonly subscribers: Subscribers;
  readonly backoff = new Backoff();
  /** The current run, and retired ones whose calls have not finished. */
  readonly #runs = new Set<Run>();
  #current?: Run;
  #hasServed = false;
  #isClosed = false;
  #stopped: Promise<unknown> = Promise.resolve();
  lastUsed = Date.now();

  constructor(private readonly options: SupervisorOptions) {
    const subscriptions = {
      subscribe: (uri: string) => this.use((upstream) => upstream.subscribe(uri)),
      unsubscribe: (uri: string) => this.upstream?.unsubscribe(uri),
    };
    this.subscribers = new Subscribers(subscriptions, options.spansUsers ?? false);
  }

  get upstream(): Upstream | undefined {
    return this.#current?.upstream;
  }

  /** How many upstreams are starting, serving or finishing their calls. */
  get running(): number {
    return this.#runs.size;
  }

  get calls(): number {
    return this.#runs.values().reduce((sum, run) => sum + run.calls, 0);
  }

  /** Whether ending the upstream would lose a call or a task. */
  get isBusy(): boolean {
    return this.calls > 0 || this.#current?.tasks?.isEmpty === false;
  }

  /** Whether the upstream has only been asked for lists, so that a new one would be as good. */
  get isUnused(): boolean {
    return !this.#current?.tasks;
  }

  /** Sends a caller's request from within `use`, and follows the tasks that it starts or ends. */
  send(upstream: Upstream, call: Call): Promise<Reply> {
    const run = this.#current?.upstream === upstream ? this.#current : undefined;
    if (run && !run.tasks && !isHousekeeping(call.method)) run.tasks = new OpenTasks();
    const reply = upstream.call(call);
    // Nobody could collect a task from a server that users share.
    return run?.tasks && !this.options.spansUsers ? run.tasks.follow(call, reply) : reply;
  }

  /** Runs `work` with the upstream, which stays open until it is done. Only an undelivered request is retried. */
  async use<Result>(work: (upstream: Upstream) => Result | Promise<Result>, mayRetry = true): Promise<Result> {
    const run = this.#current ?? this.#start();
    run.calls++;
    try {
      return await work(run.upstream ?? (await run.ready));
    } catch (error) {
      if (error instanceof UpstreamFailure && error.code === "timeout") void this.#checkLiveness(run, error);
      if (!(error instanceof Undelivered && run.upstream)) throw error;
      if (this.#current === run) this.#current = undefined;
      // When a sign-in expires, the pool also closes this supervisor. Report the refusal, not that it stopped.
      if (error instanceof SessionRefused && (!mayRetry || this.#isClosed)) throw error.refusal;
      if (!mayRetry) throw error;
    } finally {
      this.lastUsed = Date.now();
      if (--run.calls === 0 && this.#current !== run) this.#stop(run);
    }
    return this.use(work, false);
  }

  /** The next call gets a new upstream. This one ends once its calls have finished. */
  async retire(): Promise<void> {
    const run = this.#current;
    this.#current = undefined;
    if (run?.calls === 0) this.#stop(run);
    await this.#stopped;
  }

  /** Ends the retired upstreams now, which fails their calls. */
  stopRetired(): void {
    for (const run of this.#runs) if (run !== this.#current) this.#stop(run);
  }

  /** What the upstream that was opened for this owner is doing. */
  activityOf({ signal }: UpstreamOwner): { state: "starting" | "running" | "stopping"; callsInFlight: number } {
    const run = this.#runs.values().find(({ lifetime }) => lifetime.signal === signal);
    const state = !run || run !== this.#current ? "stopping" : run.upstream ? "running" : "starting";
    return { state, callsInFlight: run?.calls ?? 0 };
  }

  async close({ callsMayFinish = false } = {}): Promise<void> {
    this.#isClosed = true;
    this.#current = undefined;
    this.subscribers.closeAll();
    const runs = [...this.#runs];
    for (const run of runs) if (run.calls === 0 || !callsMayFinish) this.#stop(run);
    await Promise.all(runs.map(({ lifetime: { signal } }) => signal.aborted || once(signal, "abort")));
    await this.#stopped;
  }

  #start(): Run {
    if (this.#isClosed) throw stopped();
    this.backoff.check();
    const lifetime = new AbortController();
    // Wait for the previous program to exit, since it may hold a lock or a port.
    const run: Run = { calls: 0, lifetime, ready: this.#stopped.then(() => this.#open(run)) };
    this.#current = run;
    this.#runs.add(run);
    return run;
  }

  async #open(run: Run): Promise<Upstream> {
    try {
      run.upstream = await this.options.open(this.#ownerOf(run));
    } catch (error) {
      this.#ended(run, error as Error);
      throw error;
    }
    if (this.#hasServed) this.#restoreSubscriptions(run.upstream);
    this.#hasServed = true;
    this.options.opened?.();
    return run.upstream;
  }

  #ownerOf(run: Run): UpstreamOwner {
    const { options } = this;
    return {
      get limits() {
        return options.limits();
      },
      intake: options.intake,
      log: options.log,
      signal: run.lifetime.signal,
      announce: (method, params) => {
        if (method === "notifications/tools/list_changed") run.upstream?.tools.forget();
        if (this.#current === run) this.subscribers.announce(method, params);
      },
      ended: (failure) => {
        if (failure && this.#current === run) options.broke?.(failure);
        this.#ended(run, failure);
      },
    };
  }

  #ended(run: Run, failure?: Error): void {
    if (this.#current !== run) return;
    if (failure instanceof UpstreamFailure && !failure.circumstances.isRelayed) this.backoff.failed(failure);
    void this.retire();
  }

  /** One silent call may be a slow tool. If a ping gets no reply either, not even an error, the server is stuck. */
  async #checkLiveness(run: Run, silence: UpstreamFailure): Promise<void> {
    const ping = run.upstream?.call(ownCall("ping")).catch(() => undefined);
    if (ping && !(await orTimeout(ping, pingTimeoutMs))) this.#ended(run, silence);
  }

  /** Subscribes again on a new upstream, and tells subscribers that its lists may have changed. */
  #restoreSubscriptions(upstream: Upstream): void {
    for (const uri of this.subscribers.uris) upstream.subscribe(uri).catch(() => {});
    for (const { capability, method } of changingLists) {
      if (upstream.description.capabilities.get(capability)) this.subscribers.announce(method, Json.empty);
    }
  }

  #stop(run: Run): void {
    if (!this.#runs.delete(run)) return;
    run.lifetime.abort(stopped());
    const closed = run.ready.then((upstream) => upstream.close()).catch(() => {});
    this.#stopped = Promise.all([this.#stopped, closed]).then(() => {});
  }
}

/** The first failures are retried with no delay. */
const failuresWithoutDelay = 2;
const firstDelayMs = 500;
const longestDelayMs = 30_000;

/** Keeps a server that fails again and again from being started by every call. */
class Backoff {
  #failures = 0;
  #last?: UpstreamFailure;
  #until = 0;

  failed(failure: UpstreamFailure): void {
    this.#last = failure;
    if (++this.#failures <= failuresWithoutDelay) return;
    this.#until =
      Date.now() + Math.min(firstDelayMs * 2 ** (this.#failures - failuresWithoutDelay - 1), longestDelayMs);
  }

  get isOver(): boolean {
    return Date.now() >= this.#until;
  }

  reset(): void {
    this.#failures = this.#until = 0;
  }

  /** Throws the last failure again if it is too soon for another attempt. */
  check(): void {
    const seconds = Math.ceil((this.#until - Date.now()) / 1000);
    if (!this.#last || seconds <= 0) return;
    const { summary, circumstances } = this.#last;
    const pause = `After ${this.#failures} failures in a row, the next attempt can be made in ${seconds} s.`;
    throw new UpstreamFailure(`${pause} ${summary}`, { ...circumstances, isRepeat: true });
  }
}
