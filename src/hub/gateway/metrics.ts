import { type CallOutcome, callOutcomes, type Verdict } from "../../api/routes/gateway.ts";
import { detached } from "../../mcp/json.ts";

/** A server, a toolset, a folder's URL or an agent. Only an agent has no `type`. */
export interface CallTarget {
  id: string;
  folderKey: string;
  slug: string;
  type?: string;
}

export interface GatewayStatus {
  sessions: number;
  children: number;
  callsInFlight: number;
}

const bucketSeconds = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, Number.POSITIVE_INFINITY];

const maxTools = 200;
const maxUnprovenTools = 20;
const otherTools = "(other)";
const plausibleName = /^[^\p{Cc}\p{Cs}]{1,128}$/u;

interface Tally {
  labels: string;
  outcomes: Record<CallOutcome, number>;
  /** How many calls took no longer than each of `bucketSeconds`. */
  buckets: number[];
  seconds: number;
}

/**
 * This process's counts since it started, in Prometheus's text format. A deleted server's are kept: dropping them would
 * lose its calls since the last scrape, and make sums of counters fall.
 */
export class Metrics {
  readonly #byServer = new Map<string, ServerSeries>();
  /** By their labels. */
  readonly #verdicts = new Map<string, number>();

  count({ id, folderKey, slug }: CallTarget, tool: string, outcome: CallOutcome, durationMs: number): void {
    let series = this.#byServer.get(id);
    if (!series) {
      // A server made again under an old slug continues the old one's series.
      const labels = `folder="${folderKey}",server="${slug}"`;
      series = this.#byServer.values().find((known) => known.labels === labels) ?? new ServerSeries(labels);
      this.#byServer.set(id, series);
    }
    const tally = series.tallyFor(tool, outcome);
    const seconds = durationMs / 1000;
    tally.outcomes[outcome]++;
    tally.seconds += seconds;
    for (const [index, limit] of bucketSeconds.entries()) {
      if (seconds <= limit) tally.buckets[index] = (tally.buckets[index] ?? 0) + 1;
    }
  }

  countVerdicts({ folderKey, slug }: { folderKey: string; slug: string }, verdicts: Verdict[]): void {
    for (const { rule, verdict } of verdicts) {
      const labels = `{folder="${folderKey}",server="${slug}",rule="${escaped(rule)}",verdict="${verdict}"}`;
      this.#verdicts.set(labels, (this.#verdicts.get(labels) ?? 0) + 1);
    }
  }

  render({ sessions, children, callsInFlight }: GatewayStatus): string {
    const tallies = [...new Set(this.#byServer.values())].flatMap(({ byTool }) => [...byTool.values()]);
    const calls = tallies.flatMap(({ labels, outcomes }) =>
      callOutcomes.map((outcome) => `{${labels},outcome="${outcome}"} ${outcomes[outcome]}`),
    );
    const durations = tallies.flatMap(({ labels, buckets, seconds }) => [
      ...bucketSeconds.map(
        (limit, at) => `_bucket{${labels},le="${Number.isFinite(limit) ? limit : "+Inf"}"} ${buckets[at]}`,
      ),
      `_sum{${labels}} ${seconds}`,
      `_count{${labels}} ${buckets.at(-1)}`,
    ]);
    const verdicts = [...this.#verdicts].map(([labels, count]) => `${labels} ${count}`);
    return [
      family("uip_tool_calls_total", "counter", "Tool calls that have ended.", calls),
      family("uip_tool_call_duration_seconds", "histogram", "How long tool calls took.", durations),
      family("uip_rule_verdicts_total", "counter", "What rules did to tool calls.", verdicts),
      family("uip_calls_in_flight", "gauge", "Requests that a server has yet to answer.", [` ${callsInFlight}`]),
      family("uip_mcp_sessions", "gauge", "Open MCP sessions.", [` ${sessions}`]),
      family("uip_children", "gauge", "Running stdio servers.", [` ${children}`]),
      family("process_resident_memory_bytes", "gauge", "Resident memory.", [` ${process.memoryUsage.rss()}`]),
    ].join("");
  }
}

/**
 * One server's tallies. Callers choose tool names, so the series are limited. Names that have never succeeded have a
 * limit of their own, so that invented ones take no room from the real.
 */
class ServerSeries {
  readonly byTool = new Map<string, Tally>();
  readonly #unproven = new Set<Tally>();

  constructor(readonly labels: string) {}

  tallyFor(tool: string, outcome: CallOutcome): Tally {
    const known = this.byTool.get(tool);
    const proven = this.byTool.size - this.#unproven.size - Number(this.byTool.has(otherTools));
    const proves = outcome === "ok" && proven < maxTools;
    if (known) {
      if (proves) this.#unproven.delete(known);
      return known;
    }
    const hasRoom = outcome === "ok" ? proves : this.#unproven.size < maxUnprovenTools;
    if (!hasRoom || tool === otherTools || !plausibleName.test(tool))
      return this.byTool.get(otherTools) ?? this.#add(otherTools);
    const tally = this.#add(detached(tool));
    if (!proves) this.#unproven.add(tally);
    return tally;
  }

  #add(tool: string): Tally {
    const tally = emptyTally(`${this.labels},tool="${escaped(tool)}"`);
    this.byTool.set(tool, tally);
    return tally;
  }
}

function escaped(label: string): string {
  return label.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
}

function emptyTally(labels: string): Tally {
  const outcomes = { ok: 0, tool_error: 0, refused: 0, failed: 0, cancelled: 0 };
  return { labels, outcomes, buckets: bucketSeconds.map(() => 0), seconds: 0 };
}

function family(name: string, type: string, help: string, samples: string[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => `${name}${sample}\n`).join("")}`;
}
