import { connect } from "node:net";
import { fixture, type RawClient } from "./gateway.ts";

/** The greedy fixture as a remote server. Use it with `using`. */
export async function greedyRemote() {
  const child = Bun.spawn([process.execPath, fixture("greedy"), "--http"], { stdout: "pipe" });
  const { value } = await child.stdout.getReader().read();
  return { url: Buffer.from(value!).toString().trim(), [Symbol.dispose]: () => child.kill("SIGKILL") };
}

/** Makes a call on a socket that never reads its reply. */
export function callWithoutReading({ url, headers }: RawClient, name: string, args: object) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
  return sendRaw(url, { ...headers, "content-length": body.length }, body).pause();
}

/** Sends a POST as it is given, whatever length it declares. */
export function sendRaw(url: string, headers: object, body: string) {
  const { host, hostname, port, pathname } = new URL(url);
  const head = Object.entries({ host, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(Number(port), hostname).on("error", () => {});
  socket.write(`POST ${pathname} HTTP/1.1\r\n${head.join("")}\r\n${body}`);
  return socket;
}
