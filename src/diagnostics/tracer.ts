import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Attributes,
  type Context,
  DiagLogLevel,
  defaultTextMapGetter,
  defaultTextMapSetter,
  diag,
  ROOT_CONTEXT,
  type Span as SdkSpan,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { setGlobalErrorHandler, W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { version } from "../self.ts";
import { messageOf } from "./failure.ts";
import type { Log } from "./log.ts";

/** W3C's trace context, under the names that it has both in HTTP headers and in MCP's `_meta`. */
export type TraceContext = Partial<Record<"traceparent" | "tracestate", string>>;

export interface Span {
  /** What makes this span the parent of the next program's. Undefined if traces are not to be passed on. */
  context(): TraceContext | undefined;
  /** Starts the span of a request that is sent on this one's behalf. */
  startClient(attributes?: Attributes): Span;
  /** With an `errorType`, the span has failed. */
  end(errorType?: string, attributes?: Attributes): void;
}

interface TracerOptions {
  protocol: "http/protobuf" | "http/json";
  propagates: boolean;
}

const flushMs = 1500;
const warnEveryMs = 60_000;
const propagator = new W3CTraceContextPropagator();

/** The only module that loads OpenTelemetry's SDK, which reads the other `OTEL_` variables itself. */
export class Tracer {
  readonly #provider: BasicTracerProvider;
  readonly #request = new AsyncLocalStorage<{ parent: Context; attributes: Attributes }>();
  #nextWarning = 0;

  constructor(
    private readonly log: Log,
    private readonly options: TracerOptions,
  ) {
    // Only while it reads its settings: later, the SDK would log what callers send.
    const { warn, debug } = log;
    diag.setLogger({ error: warn, warn, info: debug, debug, verbose: debug }, DiagLogLevel.WARN);
    const own = resourceFromAttributes({ "service.name": "uip", "service.version": version });
    const exporter = options.protocol === "http/json" ? new JsonExporter() : new ProtobufExporter();
    this.#provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(own)
        .merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(exporter)],
    });
    diag.disable();
    setGlobalErrorHandler((error) => this.#warn(error));
  }

  /** The spans that `serve` starts belong to this HTTP request, and get these attributes. */
  within<Result>(headers: Headers, attributes: Attributes, serve: () => Result): Result {
    return this.#request.run({ parent: extract(contextIn(headers)), attributes }, serve);
  }

  /** Its parent is the first that is valid: the one that a message names, or that of the HTTP request around it. */
  startServer(name: string, own: Attributes, named: TraceContext | Headers): Span {
    const request = named instanceof Headers ? undefined : this.#request.getStore();
    const inMessage = extract(named instanceof Headers ? contextIn(named) : named);
    const [parent = ROOT_CONTEXT, linked] = [inMessage, request?.parent].filter((one) => one && trace.getSpan(one));
    const link = linked && trace.getSpanContext(linked);
    const attributes = { ...request?.attributes, ...own };
    const tracer = this.#provider.getTracer("uip", version);
    const wrap = (span: SdkSpan): Span => ({
      context: () => (this.options.propagates ? inject(span) : undefined),
      startClient: (more) => {
        const options = { kind: SpanKind.CLIENT, attributes: more };
        return wrap(tracer.startSpan(name, options, trace.setSpan(ROOT_CONTEXT, span)));
      },
      end(errorType, more) {
        span.setAttributes({ ...more, "error.type": errorType });
        if (errorType) span.setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      },
    });
    return wrap(
      tracer.startSpan(name, { kind: SpanKind.SERVER, attributes, links: link && [{ context: link }] }, parent),
    );
  }

  /** Sends the spans that are waiting, but gives up on a collector that is down or slow. */
  async close(): Promise<void> {
    const overdue = sleep(flushMs, undefined, { ref: false }).then(() => {
      throw new Error("it did not take them before the stop.");
    });
    await Promise.race([this.#provider.shutdown(), overdue]).catch((error) => this.#warn(error));
  }

  #warn(error: unknown): void {
    if (Date.now() < this.#nextWarning) return;
    this.#nextWarning = Date.now() + warnEveryMs;
    this.log.warn(`Could not send traces to the collector: ${messageOf(error)}`);
  }
}

function contextIn(headers: Headers): TraceContext {
  return { traceparent: headers.get("traceparent") ?? undefined, tracestate: headers.get("tracestate") ?? undefined };
}

function extract(carrier: TraceContext): Context {
  return propagator.extract(ROOT_CONTEXT, carrier, defaultTextMapGetter);
}

function inject(span: SdkSpan): TraceContext {
  const carrier = {};
  propagator.inject(trace.setSpan(ROOT_CONTEXT, span), carrier, defaultTextMapSetter);
  return carrier;
}
