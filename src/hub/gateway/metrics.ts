import { type CallOutcome, callOutcomes, type Verdict } from "../../api/routes/gateway.ts";
import type { Monitored } from "../registry/health.ts";

export interface GatewayStatus {
  sessions: number;
  children: number;
  callsInFlight: number;
}

const bucketSeconds = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, Number.POSITIVE_INFINITY];

interface Tally {
  labels: string;
  outcomes: Record<CallOutcome, number>;
  /** How many calls took no longer than each of `bucketSeconds`. */
  buckets: number[];
  seconds: number;
}

/** This process's counts since it started, in Prometheus's text format. */
export class Metrics {
  readonly #byServer = new Map<string, Tally>();
  /** By their labels. */
  readonly #verdicts = new Map<string, number>();

  count({ id, folderKey, slug }: Monitored, outcome: CallOutcome, durationMs: number): void {
    let tally = this.#byServer.get(id);
    if (!tally) {
      // A server made again under an old slug continues the old one's series.
      const labels = `folder="${folderKey}",server="${slug}"`;
      tally = this.#byServer.values().find((known) => known.labels === labels) ?? emptyTally(labels);
      this.#byServer.set(id, tally);
    }
    const seconds = durationMs / 1000;
    tally.outcomes[outcome]++;
    tally.seconds += seconds;
    for (const [index, limit] of bucketSeconds.entries()) {
      if (seconds <= limit) tally.buckets[index] = (tally.buckets[index] ?? 0) + 1;
    }
  }

  countVerdicts({ folderKey, slug }: { folderKey: string; slug: string }, verdicts: Verdict[]): void {
    for (const { rule, verdict } of verdicts) {
      const name = rule.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
      const labels = `{folder="${folderKey}",server="${slug}",rule="${name}",verdict="${verdict}"}`;
      this.#verdicts.set(labels, (this.#verdicts.get(labels) ?? 0) + 1);
    }
  }

  render({ sessions, children, callsInFlight }: GatewayStatus): string {
    const tallies = [...new Set(this.#byServer.values())];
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

function emptyTally(labels: string): Tally {
  const outcomes = { ok: 0, tool_error: 0, refused: 0, failed: 0, cancelled: 0 };
  return { labels, outcomes, buckets: bucketSeconds.map(() => 0), seconds: 0 };
}

function family(name: string, type: string, help: string, samples: string[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => `${name}${sample}\n`).join("")}`;
}
