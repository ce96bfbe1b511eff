import { readBody } from "../body.ts";
import { UpstreamFailure } from "../failures.ts";
import { carriesMessage, isEventStream, readEvents } from "./events.ts";
import { type Remote, refusal, unreachable } from "./remote.ts";
import type { Receiver, Transport } from "./transport.ts";

/** HTTP+SSE (2024-11-05): one stream carries all the server's messages. Its first event gives the URL to POST to. */
export function sseTransport(remote: Remote, receiver: Receiver): Transport {
  const closed = new AbortController();
  const { signal } = closed;
  const endpoint = Promise.withResolvers<URL>();

  const listen = async (): Promise<never> => {
    const response = await remote.fetch(remote.url, { headers: { accept: "text/event-stream" }, signal });
    if (!response.ok) throw refusal(remote, response, await readBody(response, receiver.limits));
    if (!isEventStream(response)) throw new UpstreamFailure("The server did not answer with an event stream.");
    await readEvents(response, receiver, async (event) => {
      if (event.event === "endpoint") endpoint.resolve(endpointOf(event.data, remote.url));
      else if (carriesMessage(event)) await receiver.receive(event.data);
    });
    throw new UpstreamFailure("The server ended its event stream.");
  };

  const send = async (body: string): Promise<void> => {
    const headers = { "content-type": "application/json" };
    const response = await remote.fetch(await endpoint.promise, { method: "POST", headers, body, signal });
    const text = await readBody(response, receiver.limits);
    if (!response.ok) throw refusal(remote, response, text);
  };

  listen().catch((error) => receiver.lost(unreachable(remote, error, "The connection to the server was lost.")));
  return {
    request: (id, text) => void send(text).catch((error) => receiver.fail(id, unreachable(remote, error))),
    send,
    cancel: (_id, notice) => void send(notice).catch(() => {}),
    close: async () => closed.abort(),
  };
}

function endpointOf(reference: string, streamUrl: string): URL {
  const endpoint = new URL(reference, streamUrl);
  // The server's headers and credentials go with every POST.
  if (endpoint.origin === new URL(streamUrl).origin) return endpoint;
  throw new UpstreamFailure("The server asked for messages to be sent to another origin.", {
    evidence: endpoint.origin,
  });
}
