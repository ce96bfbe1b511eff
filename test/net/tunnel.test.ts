import { expect, test } from "bun:test";
import fc from "fast-check";
import { isAllowed, parseAllowedHost } from "../../src/net/allowed-hosts.ts";
import { fetchThrough, wasNeverSent } from "../../src/net/outbound.ts";
import { childOver, serveChild } from "../../src/net/tunnel/child.ts";
import { encodeFrame, kinds, toPayload } from "../../src/net/tunnel/frames.ts";
import { relayFetch, requestOver, serveRequest } from "../../src/net/tunnel/relay.ts";
import { pipeToStream, readableOf, windowBytes } from "../../src/net/tunnel/stream.ts";
import { type StreamHandler, Tunnel } from "../../src/net/tunnel/tunnel.ts";
import { untilGone } from "../support/processes.ts";

/** Both ends of a tunnel, joined in memory. */
function join(accept: StreamHandler, heartbeatMs?: number) {
  const wire = { up: true, bytesToHub: 0, frames: 0 };
  const cut = () => [hub, far].map((end) => end.drop("cut"));
  const to = (end: () => Tunnel) => ({
    terminate: cut,
    send(frame: Uint8Array) {
      wire.frames++;
      if (end() === hub) wire.bytesToHub += frame.length;
      if (wire.up) queueMicrotask(() => end().receive(Buffer.from(frame)));
    },
  });
  const hub: Tunnel = new Tunnel(
    to(() => far),
    { heartbeatMs },
  );
  const far: Tunnel = new Tunnel(
    to(() => hub),
    { accept, heartbeatMs },
  );
  return { hub, far, wire, cut, [Symbol.dispose]: () => void cut() };
}

const echo: StreamHandler = (stream) => pipeToStream(readableOf(stream), stream);
const bytesOf = (stream: ReadableStream) => new Response(stream).bytes();
const failureOf = (work: Promise<unknown>): Promise<any> => work.then(() => expect.unreachable()).catch((e) => e);

test("every stream gets exactly its own bytes, whatever their sizes", async () => {
  const sizes = fc.array(fc.oneof(fc.nat(10), fc.nat(2 * windowBytes)), { maxLength: 4 });
  const property = fc.asyncProperty(fc.array(sizes, { minLength: 1, maxLength: 5 }), async (streams) => {
    using ends = join(echo);
    const check = async (writes: number[], index: number) => {
      const stream = ends.hub.open({});
      const chunks = writes.map((size, nth) => Buffer.alloc(size, `${index}.${nth};`));
      for (const chunk of chunks) void stream.write(chunk);
      void stream.end();
      expect(Buffer.concat(chunks).equals(await bytesOf(readableOf(stream)))).toBe(true);
    };
    await Promise.all(streams.map(check));
  });
  await fc.assert(property, { seed: 5, numRuns: 30 });
});

test("a stream that nobody reads holds one window, and delays no other", async () => {
  using ends = join((stream) => stream.write(Buffer.alloc(20 * windowBytes)).then(() => stream.end()));
  ends.hub.open({});
  expect(await bytesOf(readableOf(ends.hub.open({})))).toHaveLength(20 * windowBytes);
  expect(ends.wire.bytesToHub).toBeLessThan(21.1 * windowBytes);
});

test.each([
  ["rubbish", Buffer.from("x")],
  ["too much data", encodeFrame({ kind: kinds.data, id: 1, payload: Buffer.alloc(windowBytes + 1) })],
  ["false credit", encodeFrame({ kind: kinds.credit, id: 1, payload: toPayload(1e9) })],
  ["a stream of its own", encodeFrame({ kind: kinds.open, id: 2, payload: toPayload({}) })],
])("the hub hangs up on %s", async (_, message) => {
  using ends = join(echo);
  const stream = ends.hub.open({});
  ends.hub.receive(message);
  expect(await ends.hub.lost).toStartWith("the other end broke the protocol");
  expect(await stream.closed).toBeUndefined();
});

test("heartbeats keep a quiet tunnel, and their absence ends it", async () => {
  using ends = join(echo, 5);
  while (ends.wire.frames < 20 && Bun.peek.status(ends.hub.lost) === "pending") await Bun.sleep(5);
  expect(Bun.peek.status(ends.hub.lost)).toBe("pending");
  ends.wire.up = false;
  expect(await Promise.all([ends.hub.lost, ends.far.lost])).toContain("the other end went silent");
});

const hosting = (script: string) =>
  join(async (stream) => void (await serveChild(stream, { command: "sh", args: ["-c", script], env: {} })));

test("a hosted child's output and ending reach the hub", async () => {
  using ends = hosting("read line; echo got $line; echo oops >&2; exit 3");
  const child = childOver(ends.hub.open({ command: "false" }));
  child.write("hello\n");
  expect(await new Response(child.output).text()).toBe("got hello\n");
  expect(await child.ended).toEqual({ exitCode: 3, summary: "exited with code 3", stderr: "oops" });
});

test.each(["was stopped", "lost the connection to its host"])("a hosted child ends once it %s", async (summary) => {
  using ends = hosting("echo $$; exec sleep 60");
  const child = childOver(ends.hub.open({}));
  const pid = Number(Buffer.from((await child.output.getReader().read()).value!).toString());
  await (summary === "was stopped" ? child.stop() : ends.cut());
  expect((await child.ended).summary).toBe(summary);
  expect(await untilGone([pid])).toEqual([]);
});

function relaying(allowed: string[]) {
  const ends = join((stream, head) => serveRequest(stream, head, relayFetch(allowed)));
  return { ...ends, fetch: fetchThrough((request) => requestOver(async (head) => ends.hub.open(head), request)) };
}

const serve = (fetch: (request: Request) => Response | Promise<Response>) =>
  Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });

test("a relay carries method, headers, bodies and status", async () => {
  using server = serve(async (request) => {
    if (request.method === "DELETE") return new Response(null, { status: 204 });
    const seen = `${request.headers.get("x-key")} ${request.headers.get("content-length")}`;
    return new Response(await request.bytes(), { status: 201, headers: { seen } });
  });
  using relay = relaying(["127.0.0.1"]);
  const text = "é".repeat(windowBytes);
  for (const [body, length] of [
    [text, 2 * windowBytes],
    [new Blob([text]).stream(), null],
  ] as const) {
    const response = await relay.fetch(server.url, { method: "PUT", headers: { "x-key": "k" }, body });
    expect([response.status, response.headers.get("seen")]).toEqual([201, `k ${length}`]);
    expect((await response.text()) === text).toBe(true);
  }
  expect((await relay.fetch(server.url, { method: "DELETE" })).status).toBe(204);
});

test("a relay reaches only the hosts that it allows, also behind a redirect", async () => {
  let reached = 0;
  using other = serve(() => new Response(String(++reached)));
  using allowed = serve(() => Response.redirect(other.url.href));
  using relay = relaying([allowed.url.host]);
  const [direct, redirected] = [await failureOf(relay.fetch(other.url)), await failureOf(relay.fetch(allowed.url))];
  expect([direct.code, redirected.code, reached]).toEqual(["permission_denied", "permission_denied", 0]);
  expect([direct, redirected].map(wasNeverSent)).toEqual([true, false]);
});

test.each(["abort", "cancel", "cut"])("a relayed stream ends at both ends on %s", async (how) => {
  const closed = Promise.withResolvers();
  using server = serve((request) => {
    request.signal.addEventListener("abort", closed.resolve);
    return new Response(new ReadableStream({ start: (controller) => controller.enqueue("a") }));
  });
  using relay = relaying(["127.0.0.1"]);
  const stop = new AbortController();
  const reader = (await relay.fetch(server.url, { signal: stop.signal })).body!.getReader();
  await reader.read();
  if (how === "cancel") await reader.cancel();
  else {
    how === "abort" ? stop.abort(new Error("enough")) : relay.cut();
    expect((await failureOf(reader.read())).message).toStartWith(how === "abort" ? "enough" : "The relay disconnected");
  }
  await closed.promise;
});

test.each([
  ["CRM.Internal", "https://crm.internal:8443/x", true],
  ["crm.internal:443", "https://crm.internal", true],
  ["crm.internal:80", "https://crm.internal", false],
  ["crm.internal", "https://crm.internal.other.test", false],
  ["*.internal", "http://a.b.internal", true],
  ["*.corp.test", "http://evilcorp.test", false],
  ["[0::1]:81", "http://[::1]:81", true],
])("--allow %s and %s: %p", (entry, url, allowed) => {
  expect(isAllowed(new URL(url), [parseAllowedHost(entry)!])).toBe(allowed);
});

test.each(["*", "", "http://a.test", "a.test/path", "a.test,b.test", "a.test:99999"])("'%s' is no host", (text) => {
  expect(parseAllowedHost(text)).toBeUndefined();
});
