export interface Received {
  method: string;
  /** Path and query, as they were on the wire. */
  target: string;
  headers: Headers;
  bytes: Buffer<ArrayBuffer>;
  text: string;
}

/** A loopback HTTP API that records each request. Use it with `using`. */
export function startApi(reply: (received: Received) => Response = () => Response.json({ ok: true })) {
  const requests: Received[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const bytes = Buffer.from(await request.arrayBuffer());
      const target = request.url.replace(/^http:\/\/[^/]+/, "");
      const received = { method: request.method, target, headers: request.headers, bytes, text: bytes.toString() };
      requests.push(received);
      return reply(received);
    },
  });
  return { url: server.url.origin, requests, [Symbol.dispose]: () => void server.stop(true) };
}
