import type { Log } from "./log.ts";
import type { Tracer } from "./tracer.ts";

/** Starts OpenTelemetry's SDK if the standard variables ask for traces. Otherwise nothing is loaded. */
export async function startTracing(log: Log): Promise<Tracer | undefined> {
  const endpoint = variable("EXPORTER_OTLP_TRACES_ENDPOINT") ?? variable("EXPORTER_OTLP_ENDPOINT");
  const isOff = variable("SDK_DISABLED")?.toLowerCase() === "true" || !lists("TRACES_EXPORTER", "otlp");
  if (!endpoint || isOff) return undefined;
  // Given a bad URL, the SDK would send to localhost instead.
  if (!/^https?:$/.test(URL.parse(endpoint)?.protocol ?? "")) {
    log.warn("No traces are sent: the OTLP endpoint must be a URL that starts with http:// or https://.");
    return undefined;
  }
  const named = variable("EXPORTER_OTLP_TRACES_PROTOCOL") ?? variable("EXPORTER_OTLP_PROTOCOL") ?? "http/protobuf";
  const protocol = named.toLowerCase();
  if (protocol !== "http/protobuf" && protocol !== "http/json") {
    log.warn(`No traces are sent: the OTLP protocol must be http/protobuf or http/json (port 4318), not ${named}.`);
    return undefined;
  }
  const { Tracer } = await import("./tracer.ts");
  return new Tracer(log, { protocol, propagates: lists("PROPAGATORS", "tracecontext") });
}

function variable(name: string): string | undefined {
  return process.env[`OTEL_${name}`]?.trim() || undefined;
}

/** Whether a comma-separated variable lists `value`. Unset, it does. */
function lists(name: string, value: string): boolean {
  return (variable(name) ?? value).split(",").some((item) => item.trim().toLowerCase() === value);
}
