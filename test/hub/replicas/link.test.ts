import { expect, test } from "bun:test";
import { connect, createServer } from "node:net";
import { FrameCipher } from "../../../src/hub/replicas/cipher.ts";
import { acceptLink, dialPeer } from "../../../src/hub/replicas/link.ts";
import { withWebSockets } from "../../../src/hub/tunnels/sockets.ts";
import type { Stream } from "../../../src/net/tunnel/stream.ts";
import { until } from "../../support/until.ts";

/** A replica that answers each stream with what it was asked, and the bytes that crossed the network to and from it. */
async function listen(secret: string) {
  const asked: unknown[] = [];
  const accept = async (stream: Stream, request: unknown) => {
    asked.push(request);
    stream.answer(request);
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    ...withWebSockets(async (request) => {
      acceptLink(request, secret, accept, () => {});
      return new Response();
    }),
    error: () => new Response(null, { status: 403 }),
  });
  const crossed: Buffer[] = [];
  const tap = createServer((near) => {
    const far = connect(server.port ?? 0, "127.0.0.1");
    for (const socket of [near, far]) socket.on("data", (chunk: Buffer) => crossed.push(chunk)).on("error", () => {});
    near.pipe(far).pipe(near);
  });
  await new Promise<void>((listening) => tap.listen(0, "127.0.0.1", listening));
  return {
    url: `http://127.0.0.1:${(tap.address() as { port: number }).port}`,
    asked,
    crossed,
    [Symbol.dispose]() {
      tap.close();
      void server.stop(true);
    },
  };
}

test("only a replica that knows the secret gets a link, and the network sees neither it nor what is said", async () => {
  using replica = await listen("open sesame");
  await expect(dialPeer({ url: replica.url, secret: "open barley" })).rejects.toThrow("403");
  const link = await dialPeer({ url: replica.url, secret: "open sesame" });
  expect(await link.tunnel.open("Bearer hunter2").answered).toBe("Bearer hunter2");
  link.close();
  const seen = Buffer.concat(replica.crossed).toString("latin1");
  expect(seen).toContain("101 Switching Protocols");
  expect(seen).not.toMatch(/sesame|hunter2/);
});

test("a turn's frames arrive in order, however many there are, also if the link closes in that turn", async () => {
  using replica = await listen("secret");
  const link = await dialPeer({ url: replica.url, secret: "secret" });
  const requests = Array.from({ length: 60 }, (_, index) => String(index).repeat(index * 400));
  expect(await Promise.all(requests.map((request) => link.tunnel.open(request).answered))).toEqual(requests);
  link.tunnel.open("last");
  link.close();
  await until(() => replica.asked.length > requests.length);
  expect(replica.asked).toEqual([...requests, "last"]);
});

test("a frame opens once, in its turn, unchanged, and only on its own connection and in its own direction", () => {
  const cipher = (nonce = "a", sender: "dialler" | "listener" = "dialler") =>
    new FrameCipher("secret", nonce, "b", sender);
  const sender = cipher();
  const [first, second] = [sender.seal(Buffer.from("one")), sender.seal(Buffer.from("two"))];
  const receiver = cipher();
  expect([first, second, second].map((frame) => receiver.open(frame)?.toString())).toEqual(["one", "two", undefined]);
  expect(cipher().open(second)).toBeUndefined();
  expect(cipher().open(Buffer.from(first.map((byte, at) => (at === 0 ? byte ^ 1 : byte))))).toBeUndefined();
  expect(cipher().open(first.subarray(0, 4))).toBeUndefined();
  expect(cipher("another").open(first)).toBeUndefined();
  expect(cipher("a", "listener").open(first)).toBeUndefined();
});
