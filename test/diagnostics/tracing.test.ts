import { expect, test } from "bun:test";
import { startTracing } from "../../src/diagnostics/tracing.ts";

const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1" };

test.each([
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: " " }, /^$/],
  [{ ...endpoint, OTEL_TRACES_EXPORTER: "none" }, /^$/],
  [{ ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, /must be http\/protobuf or http\/json/],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "localhost:1" }, /starts with http/],
])("%j starts no tracer, and warns only of a mistake", async (variables, warning) => {
  const warnings: string[] = [];
  Object.assign(process.env, variables);
  try {
    expect(
      await startTracing({ debug() {}, info() {}, error() {}, warn: (text) => warnings.push(text) }),
    ).toBeUndefined();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
  }
  expect(warnings.join()).toMatch(warning);
});
