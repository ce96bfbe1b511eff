import { afterEach, expect, test } from "bun:test";
import { type AddressInfo, createServer } from "node:net";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { fetchThrough, outboundFetch, readCapped, wasNeverSent } from "../../src/net/outbound.ts";
import { reservePort } from "../support/ports.ts";

const resolve = async () => ["127.0.0.1"];
const open = outboundFetch({ allowPrivate: () => true, resolve });
const strict = outboundFetch({ allowPrivate: (host) => host === "allowed.test", resolve });
const failureOf = (work: Promise<unknown>): Promise<any> => work.then(() => expect.unreachable()).catch((e) => e);

const cleanUps: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

function serve(fetch: (request: Request, server: Bun.Server<undefined>) => Response | Promise<Response>) {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch });
  cleanUps.push(() => void server.stop(true));
  return server;
}

async function serveRaw(reply: string) {
  const server = createServer((socket) => socket.once("data", () => socket.end(reply)));
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  cleanUps.push(() => server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const echo = async (request: Request) =>
  Response.json({ url: request.url, method: request.method, headers: request.headers, body: await request.text() });

test("every kind of body goes out as fetch would send it", async () => {
  const { url } = serve(echo);
  const post = async (body: BodyInit) => (await open(url, { method: "POST", body })).json();
  const form = new FormData();
  form.set("a", "é");
  expect(await post("é")).toMatchObject({ body: "é", headers: { "content-length": "2" } });
  expect(await post(new Blob(["é"]).stream())).toMatchObject({ body: "é" });
  expect((await post(new URLSearchParams({ a: "b" }))).headers["content-type"]).toStartWith("application/x-www-form");
  expect((await post(form)).headers["content-type"]).toStartWith("multipart/form-data; boundary=");
});

test.each(["DELETE", "GET", "OPTIONS"])("a %s request's body is framed too", async (method) => {
  const { url } = serve(echo);
  expect((await (await open(url, { method, body: "é" })).json()).headers["content-length"]).toBe("2");
  const streamed = await open(url, { method, body: new Blob(["é"]).stream() });
  expect((await streamed.json()).headers["transfer-encoding"]).toBe("chunked");
});

test("a URL's user and password become Basic authorization", async () => {
  const { headers } = await (await open(`http://me:p%40ss@127.0.0.1:${serve(echo).port}`)).json();
  expect(headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test("connections are kept, but not lent from a permissive caller to a strict one", async () => {
  const { port } = serve((request, server) => new Response(String(server.requestIP(request)!.port)));
  const url = `http://inside.test:${port}`;
  const ports = new Set();
  for (let count = 0; count < 10; count++) ports.add(await (await open(url)).text());
  expect(ports.size).toBeLessThan(3);
  const refusal = await failureOf(strict(url));
  expect(refusal.message).toBe("inside.test is a loopback or private address.");
  expect(wasNeverSent(refusal)).toBe(true);
});

test.each(["127.0.0.1", "inside.test"])("the rules hold behind a redirect to %s", async (host) => {
  let reached = 0;
  const inside = serve(() => new Response(String(++reached)));
  const { port } = serve(() => Response.redirect(`http://${host}:${inside.port}`));
  const refusal = await failureOf(strict(`http://allowed.test:${port}`));
  expect([refusal.details.reason, reached, wasNeverSent(refusal)]).toEqual(["PrivateAddress", 0, false]);
});

test("headers follow a redirect only within the origin", async () => {
  const other = serve(echo);
  const { url } = serve((request) => {
    const query = new URL(request.url).searchParams;
    return query.has("to") ? Response.redirect(query.get("to")!, Number(query.get("status"))) : echo(request);
  });
  const headers = { "x-api-key": "k", authorization: "Bearer t", cookie: "c" };
  const post = (query: string) => open(`${url}?${query}`, { method: "POST", body: "b", headers });

  const near = await post("status=307&to=/here");
  expect(near.url).toBe(`${url}here`);
  expect(await near.json()).toMatchObject({ method: "POST", body: "b", headers });
  const far = await (await open(`${url}?status=307&to=${other.url}`, { headers })).json();
  expect(Object.keys(far.headers).filter((name) => name in headers)).toEqual([]);
  expect(await (await post("status=303&to=/here")).json()).toMatchObject({ method: "GET", body: "" });
  expect((await open(`${url}?status=302&to=/here`, { redirect: "manual" })).status).toBe(302);
});

test.each([
  [307, "POST", "private"],
  [308, "POST", "private"],
  [301, "PUT", "private"],
  [302, "PATCH", "private"],
  [307, "GET", "private"],
  [307, "DELETE", undefined],
])("a %d does not take a %s to another origin", async (status, method, body) => {
  let reached = 0;
  const other = serve(() => new Response(String(++reached)));
  const { url } = serve(() => Response.redirect(`${other.url}path?key=hunter2`, status));
  const refusal = await failureOf(open(url, { method, body }));
  expect(refusal.message).toBe(`${url.origin} redirected a ${method} request to another origin, ${other.url.origin}.`);
  expect([reached, wasNeverSent(refusal)]).toEqual([0, false]);
});

test.each([301, 302, 303])("a POST follows a %d to another origin as a GET with no body", async (status) => {
  const other = serve(echo);
  const { url } = serve(() => Response.redirect(other.url.href, status));
  expect(await (await open(url, { method: "POST", body: "b" })).json()).toMatchObject({ method: "GET", body: "" });
});

test.each([
  ["https://a.test/mcp", "https://a.test/mcp/", true],
  ["http://a.test/", "https://a.test/", true],
  ["http://a.test:5000/", "https://a.test:5000/", true],
  ["http://a.test:5000/", "https://a.test:5001/", false],
  ["https://a.test/", "http://a.test/", false],
  ["https://a.test/", "https://a.test:8443/", false],
  ["http://a.test/", "https://www.a.test/", false],
])("a body follows a redirect from %s to %s: %p", async (from, to, follows) => {
  const delivered: unknown[] = [];
  const fetch = fetchThrough(async ({ url, body }) => {
    if (url.href === from) return Response.redirect(to, 308);
    delivered.push(body);
    return new Response();
  });
  const outcome = await fetch(from, { method: "POST", body: "b" }).then(
    ({ url }) => url,
    ({ details }) => details.reason,
  );
  expect([outcome, delivered]).toEqual(follows ? [to, ["b"]] : ["CrossOriginRedirect", []]);
});

test("a redirect loop ends", async () => {
  await expect(open(serve(() => Response.redirect("/")).url)).rejects.toThrow("redirected too many times");
});

test.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])("%s is undone, and the cap counts what comes out", async (encoding, compress) => {
  const { url } = serve(() => new Response(compress("a".repeat(2e6)), { headers: { "content-encoding": encoding } }));
  expect(await readCapped(await open(url), 2e6, "The document")).toHaveLength(2e6);
  await expect(readCapped(await open(url), 2 ** 20, "The document")).rejects.toThrow(
    "The document is larger than the limit of 1 MiB.",
  );
});

test("a failure names host and cause, and tells whether the request may have been sent", async () => {
  const host = `127.0.0.1:${reservePort()}`;
  const refused = await failureOf(open(`http://me:hunter2@${host}/path?key=hunter2`));
  expect(refused.message).toBe(`Could not reach ${host}: the connection was refused.`);
  expect(wasNeverSent(refused)).toBe(true);

  const dropped = await failureOf(open(await serveRaw(""), { method: "POST", body: "x" }));
  expect(dropped.message).toEndWith("broke off: the connection was closed.");
  expect(wasNeverSent(dropped)).toBe(false);

  const cut = await open(await serveRaw("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"));
  expect((await failureOf(cut.text())).code).toBe("network_error");
  expect((await failureOf(open(await serveRaw("rubbish\r\n\r\n")))).code).toBe("network_error");
  const switched = await serveRaw("HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n");
  expect((await failureOf(open(switched))).message).toEndWith("it switched to another protocol.");
  expect((await failureOf(open(`http://${host}`, { headers: { a: "hunter2\nb" } }))).message).not.toContain("hunter2");
});

test("aborting reaches the server, before the reply and during it", async () => {
  let arrived = Promise.withResolvers<Request>();
  const { url } = serve((request) => {
    arrived.resolve(request);
    if (request.url.endsWith("silent")) return new Promise(() => {});
    return new Response(new ReadableStream({ start: (controller) => controller.enqueue("a") }));
  });
  for (const path of ["silent", "stream"]) {
    arrived = Promise.withResolvers();
    const stop = new AbortController();
    const response = open(url + path, { signal: stop.signal });
    const outcome = failureOf(response.then((reply) => reply.text()));
    const { signal } = await arrived.promise;
    if (path === "stream") await response;
    stop.abort(new Error("enough"));
    await new Promise((closed) => signal.addEventListener("abort", closed));
    expect((await outcome).message).toBe("enough");
  }
});

test("1,000 slow requests do not delay another", async () => {
  const [all, release] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  let waiting = 0;
  const { url } = serve(async (request) => {
    if (request.url.endsWith("quick")) return new Response("quick");
    if (++waiting === 1000) all.resolve();
    await release.promise;
    return new Response("slow");
  });
  const slow = Array.from({ length: 1000 }, async () => (await open(url)).text());
  await all.promise;
  expect(await (await open(`${url}quick`)).text()).toBe("quick");
  release.resolve();
  expect(new Set(await Promise.all(slow))).toEqual(new Set(["slow"]));
});

test("a proxy from the environment is used, but not for loopback or past the rules", async () => {
  const proxy = serve((request) => new Response(`proxied ${request.headers.get("host")}`));
  const direct = serve(() => new Response("direct"));
  process.env.http_proxy = proxy.url.origin;
  cleanUps.push(() => delete process.env.http_proxy);
  const unresolved = outboundFetch({ allowPrivate: () => false, resolve: () => Promise.reject(new Error("unknown")) });
  expect(await (await unresolved("http://behind.test/")).text()).toBe("proxied behind.test");
  expect(await (await open(direct.url)).text()).toBe("direct");
  expect(await (await open(`http://inside.test:${direct.port}`)).text()).toBe("direct");
  await expect(strict(`http://inside.test:${direct.port}`)).rejects.toThrow("private address");
});
