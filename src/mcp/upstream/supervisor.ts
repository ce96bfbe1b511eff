import { once } from "node:events";
import type { Log } from "../../diagnostics/log.ts";
import { ownCall } from "../exchange.ts";
import { stopped, Undelivered, UpstreamFailure } from "../failures.ts";
import { Json } from "../json.ts";
import type { Limits } from "../message.ts";
import { changingLists } from "../revisions.ts";
import { Backoff } from "./backoff.ts";
import { Subscribers } from "./subscribers.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";
import { briefly } from "./waiting.ts";

interface SupervisorOptions {
  open(owner: UpstreamOwner): Promise<Upstream>;
  limits(): Limits;
  log: Log;
  spansUsers?: boolean;
  /** An upstream that was serving has broken. */
  broke?(failure: Error): void;
}

const pulseMs = 5000;

/** One upstream's life, from the wish for it until it has been closed. */
interface Run {
  ready: Promise<Upstream>;
  upstream?: Upstream;
  unwanted: AbortController;
  calls: number;
}

/**
 * A server as its callers see it, which lasts while its processes and sessions come and go. It opens one on demand,
 * replaces one that broke, and carries subscriptions over.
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

  /** Does some work with the upstream, which is kept until it is done. Only work that never arrived is tried again. */
  async use<Result>(work: (upstream: Upstream) => Result | Promise<Result>, mayRetry = true): Promise<Result> {
    const run = this.#current ?? this.#start();
    run.calls++;
    try {
      return await work(run.upstream ?? (await run.ready));
    } catch (error) {
      if (error instanceof UpstreamFailure && error.code === "timeout") void this.#checkPulse(run, error);
      if (!(error instanceof Undelivered && run.upstream)) throw error;
      if (this.#current === run) this.#current = undefined;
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

  async close({ callsMayFinish = false } = {}): Promise<void> {
    this.#isClosed = true;
    this.#current = undefined;
    this.subscribers.dismiss();
    const runs = [...this.#runs];
    for (const run of runs) if (run.calls === 0 || !callsMayFinish) this.#stop(run);
    await Promise.all(runs.map(({ unwanted: { signal } }) => signal.aborted || once(signal, "abort")));
    await this.#stopped;
  }

  #start(): Run {
    if (this.#isClosed) throw stopped();
    this.backoff.check();
    const unwanted = new AbortController();
    // A program that holds a lock or a port must have let go before its successor starts.
    const run: Run = { calls: 0, unwanted, ready: this.#stopped.then(() => this.#open(run)) };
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
    if (this.#hasServed) this.#carryOver(run.upstream);
    this.#hasServed = true;
    return run.upstream;
  }

  #ownerOf(run: Run): UpstreamOwner {
    const { options } = this;
    return {
      get limits() {
        return options.limits();
      },
      log: options.log,
      signal: run.unwanted.signal,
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
    if (failure instanceof UpstreamFailure) this.backoff.failed(failure);
    void this.retire();
  }

  /** One silent call may be a slow tool. A server that does not answer a ping either, if only with an error, is stuck. */
  async #checkPulse(run: Run, silence: UpstreamFailure): Promise<void> {
    const pulse = run.upstream?.call(ownCall("ping")).catch(() => undefined);
    if (pulse && !(await briefly(pulse, pulseMs))) this.#ended(run, silence);
  }

  /** The new upstream knows nothing of the subscriptions, and may offer other things than the last. */
  #carryOver(upstream: Upstream): void {
    for (const uri of this.subscribers.uris) upstream.subscribe(uri).catch(() => {});
    for (const { capability, method } of changingLists) {
      if (upstream.description.capabilities.get(capability)) this.subscribers.announce(method, Json.empty);
    }
  }

  #stop(run: Run): void {
    if (!this.#runs.delete(run)) return;
    run.unwanted.abort(stopped());
    const closed = run.ready.then((upstream) => upstream.close()).catch(() => {});
    this.#stopped = Promise.all([this.#stopped, closed]).then(() => {});
  }
}
