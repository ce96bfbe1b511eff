import { describe, expect, test } from "bun:test";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { gzipSync } from "node:zlib";
import type { FetchOptions } from "../../src/net/fetch.ts";
import { outboundFetch } from "../../src/net/outbound.ts";
import { until } from "../support/until.ts";

const open = outboundFetch({ allowPrivate: () => true });

const ok = (body: string, headers = "") => `HTTP/1.1 200 OK\r\n${headers}content-length: ${body.length}\r\n\r\n${body}`;

/** Has `answer` write the reply to a request for `/`. Any other path gets the number of the connection that it came on. */
async function serve(answer: (socket: Socket, request: string) => unknown) {
  const sockets: Socket[] = [];
  const server = createServer({ noDelay: true }, (socket) => {
    const number = sockets.push(socket.on("error", () => {}));
    socket.on("data", (bytes) => {
      const request = bytes.toString("latin1");
      if (request.startsWith("GET /next ")) socket.write(ok(`connection ${number}`));
      else if (/^[A-Z]+ \/ /.test(request)) answer(socket, request);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    sockets,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

// A `Host` header makes a request go through `node:http`, and the two ways must agree.
describe.each([
  ["directly", {}],
  ["with an agent", { host: "named.test" }],
])("a request that is sent %s", (_, headers) => {
  const send = (url: string, options: FetchOptions = {}) => open(url, { ...options, headers });
  const next = async (url: string) => (await send(`${url}next`)).text();

  const many = Array.from({ length: 40 }, (_, index) => `set-cookie: c${index}=1\r\n`).join("");
  const zipped = gzipSync("body").toString("latin1");
  const chunked = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nbo\r\n2;x=y\r\ndy\r\n0\r\n";

  test.each([
    ["a length", ok("body"), 0],
    ["chunks and a trailer", `${chunked}set-cookie: late=1\r\n\r\n`, 0],
    ["interim replies", `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n${many}\r\n${ok("body")}`, 0],
    ["many headers", ok("body", many), 40],
    ["gzip", ok(zipped, "content-encoding: gzip\r\n"), 0],
  ])("reads a reply with %s however it is cut up, and keeps the connection", async (_, reply, cookies) => {
    for (const size of [reply.length, 41, 7]) {
      using server = await serve(async (socket) => {
        for (let at = 0; at < reply.length; at += size) {
          socket.write(reply.slice(at, at + size), "latin1");
          await new Promise(setImmediate);
        }
      });
      const response = await send(server.url);
      expect([response.status, response.headers.getSetCookie().length]).toEqual([200, cookies]);
      expect(await response.text()).toBe("body");
      await Bun.sleep(0);
      expect(await next(server.url)).toBe("connection 1");
    }
  });

  test.each([
    ["HEAD", 200],
    ["GET", 304],
  ])("waits for no body after %s and %d, whatever length is stated", async (method, status) => {
    using server = await serve((socket) => socket.write(`HTTP/1.1 ${status} X\r\ncontent-length: 9\r\n\r\n`));
    expect((await send(server.url, { method })).body).toBeNull();
    await Bun.sleep(0);
    expect(await next(server.url)).toBe("connection 1");
  });

  test("reads a body of no stated length until the server closes", async () => {
    using server = await serve((socket) => socket.end("HTTP/1.0 200 OK\r\n\r\nbody"));
    expect(await (await send(server.url)).text()).toBe("body");
  });

  test.each([
    ["says that it will close", ok("body", "connection: close\r\n")],
    ["keeps a connection for only a second", ok("body", "keep-alive: timeout=1\r\n")],
    ["sends a second reply", ok("body") + ok("stray")],
  ])("takes a new connection to a server that %s", async (_, reply) => {
    using server = await serve((socket) => socket.write(reply));
    expect(await (await send(server.url)).text()).toBe("body");
    expect(await next(server.url)).toBe("connection 2");
  });

  test("takes a new connection once the server has closed the idle one", async () => {
    using server = await serve((socket) => socket.write(ok("body")));
    await (await send(server.url)).text();
    await once(server.sockets[0]!.end(), "close");
    expect(await next(server.url)).toBe("connection 2");
  });

  test("refuses a reply whose length is ambiguous, or whose head has no end", async () => {
    for (const fault of ["transfer-encoding: chunked\r\n", "content-length: 5\r\n", "a: b\r\n".repeat(50_000)]) {
      using server = await serve((socket) => socket.write(ok("body", fault)));
      await expect(send(server.url)).rejects.toMatchObject({ code: "network_error" });
    }
  });

  test("says what is wrong with a reply that is not HTTP", async () => {
    using server = await serve((socket) => socket.write("SSH-2.0-OpenSSH\r\n"));
    await expect(send(server.url)).rejects.toThrow("Parse Error: Expected HTTP/");
  });

  test.each([
    ["a reset", (socket: Socket) => socket.resetAndDestroy(), "the connection was closed"],
    ["an abort", (_: Socket, controller: AbortController) => controller.abort(new Error("enough")), "enough"],
  ])("does not take %s for the end of a body of no stated length", async (_, cutOff, message) => {
    using server = await serve((socket) => socket.write("HTTP/1.1 200 OK\r\n\r\nbo"));
    const controller = new AbortController();
    const response = await send(server.url, { signal: controller.signal });
    cutOff(server.sockets[0]!, controller);
    await expect(response.text()).rejects.toThrow(message);
  });

  test("sends all of a request that the server accepts before it has read it", async () => {
    using server = await serve((socket) => socket.pause().write(ok("")));
    await next(server.url);
    await Bun.sleep(0);
    const body = new Uint8Array(32 * 2 ** 20);
    expect((await send(server.url, { method: "POST", body })).status).toBe(200);
    expect(await next(server.url)).toBe("connection 2");
    const socket = server.sockets[0]!.resume();
    await until(() => socket.bytesRead > body.length || socket.destroyed);
    expect(socket.bytesRead).toBeGreaterThan(body.length);
  });

  test("states the length of an empty POST, and sends a header's bytes as they are", async () => {
    using server = await serve((socket, request) => socket.write(ok(request), "latin1"));
    const response = await open(server.url, { method: "POST", headers: { ...headers, name: "Zoë" } });
    const request = Buffer.from(await response.bytes()).toString("latin1");
    expect(request.toLowerCase().split("\r\n")).toEqual(expect.arrayContaining(["content-length: 0", "name: zoë"]));
  });

  test("leaves in the server what is not read, and hangs up when the body is cancelled", async () => {
    const length = 64 * 2 ** 20;
    using server = await serve((socket) => socket.write(ok("x".repeat(length))));
    const response = await send(server.url);
    const [socket] = server.sockets as [Socket];
    for (let turn = 0; turn < 50; turn++) await next(server.url);
    expect(socket.writableLength).toBeGreaterThan(0);
    await response.body?.cancel();
    await until(() => socket.destroyed);
  });
});

test("an idle connection on which the server has sent something is not used again", async () => {
  using server = await serve((socket) => socket.write(ok("body")));
  await (await open(server.url)).text();
  server.sockets[0]!.write(ok("stray"));
  await until(() => server.sockets[0]!.destroyed);
  expect(await (await open(`${server.url}next`)).text()).toBe("connection 2");
});

test("a connection is not used again if the reply came before the whole request had left", async () => {
  using server = await serve((socket) => socket.pause().write("HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n"));
  expect((await open(server.url, { method: "POST", body: new Uint8Array(64 * 2 ** 20) })).status).toBe(413);
  expect(await (await open(`${server.url}next`)).text()).toBe("connection 2");
});

test("an empty Host header gives way to the URL's", async () => {
  using server = await serve((socket, request) => socket.write(ok(request)));
  const request = await (await open(server.url, { headers: { host: "" } })).text();
  expect(request.match(/(?<=^host: ).*/gim)).toEqual([new URL(server.url).host]);
});
