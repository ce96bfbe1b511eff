import * as v from "valibot";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { isAllowed } from "../allowed-hosts.ts";
import { WholeResponse } from "../capped.ts";
import { markSent, wasNeverSent } from "../failures.ts";
import type { Fetch, OutgoingRequest } from "../fetch.ts";
import { outboundFetch } from "../outbound.ts";
import { pipeToStream, readAll, readableOf, type Stream } from "./stream.ts";

const headerList = v.array(v.tuple([v.string(), v.string()]));

const requestHead = v.object({
  url: v.string(),
  method: v.string(),
  headers: headerList,
  /** A `whole` body is sent on with its length, since some servers refuse chunks. */
  body: v.picklist(["none", "whole", "stream"]),
});

const responseHead = v.object({
  status: v.number(),
  statusText: v.string(),
  headers: headerList,
  hasBody: v.boolean(),
});

const relayedFailure = v.object({
  code: v.fallback(v.picklist(["permission_denied", "invalid_argument", "network_error"]), "network_error"),
  message: v.string(),
  instructions: v.optional(v.string()),
  neverSent: v.boolean(),
});

/** Requests from this machine to the allowed hosts. A relay is there to reach private addresses. */
export function relayFetch(allowed: string[]): Fetch {
  return outboundFetch({
    allowPrivate: () => true,
    checkUrl(url) {
      if (!isAllowed(url, allowed)) throw new Failure("permission_denied", `The relay does not allow ${url.host}.`);
    },
  });
}

/** The relay's end: each stream is one request. A redirect is returned to the hub, which follows it. */
export async function serveRequest(stream: Stream, head: unknown, fetch: Fetch): Promise<void> {
  try {
    const { url, method, headers, body: framing } = v.parse(requestHead, head);
    const brokeOff = async (): Promise<Error> => new Error("the request broke off");
    const body = framing === "none" ? null : framing === "whole" ? await readAll(stream) : readableOf(stream, brokeOff);
    const response = await fetch(url, { method, headers, body, redirect: "manual", signal: stream.signal });
    const { status, statusText } = response;
    stream.answer({ status, statusText, headers: [...response.headers], hasBody: response.body !== null });
    await pipeToStream(response.body, stream);
    stream.close();
  } catch (error) {
    const { code, details } = error instanceof Failure ? error : { code: "network_error", details: undefined };
    stream.close({
      code,
      message: messageOf(error),
      instructions: details?.instructions,
      neverSent: wasNeverSent(error),
    });
  }
}

/** The hub's end: one request, on a stream that `open` starts. */
export async function requestOver(
  open: (head: unknown) => Promise<Stream>,
  request: OutgoingRequest,
): Promise<Response> {
  const { url, method, headers, body, signal } = request;
  signal?.throwIfAborted();
  const framing = body === undefined ? "none" : body instanceof ReadableStream ? "stream" : "whole";
  const stream = await open({ url: url.href, method, headers: Object.entries(headers), body: framing });
  const abort = (): void => stream.close();
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort, { signal: stream.signal });
  if (body instanceof ReadableStream) pipeToStream(body, stream).catch(abort);
  else {
    if (body) void stream.write(typeof body === "string" ? Buffer.from(body) : body);
    void stream.end();
  }

  const failure = async (): Promise<unknown> => (signal?.aborted ? signal.reason : explain(await stream.closed, url));
  const answer = await stream.answered;
  if (!v.is(responseHead, answer)) {
    stream.close();
    throw await failure();
  }
  if (!answer.hasBody) return new Response(null, answer);
  if (stream.isComplete) return new WholeResponse(await readAll(stream), answer);
  return new Response(readableOf(stream, failure), answer);
}

function explain(reason: unknown, url: URL): Failure {
  const { success, output } = v.safeParse(relayedFailure, reason);
  if (!success) return new Failure("network_error", `The relay disconnected during a request to ${url.host}.`);
  const { code, message, instructions, neverSent } = output;
  return markSent(new Failure(code, `From the relay: ${message}`, { instructions }), !neverSent);
}
