import { connect } from "node:net";

/** Sends a POST but for its last byte. `finish` sends that, and gives the reply. */
export async function holdRequest(url: string, headers: Record<string, string>, body: string) {
  const { hostname, port, host, pathname } = new URL(url);
  const all = { host, "content-type": "application/json", ...headers, "content-length": body.length };
  const head = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(Number(port), hostname);
  const reply = new Promise<string>((resolve, reject) =>
    socket.setEncoding("utf8").once("data", resolve).on("error", reject),
  );
  await new Promise((sent) =>
    socket.write(`POST ${pathname} HTTP/1.1\r\n${head.join("")}\r\n${body.slice(0, -1)}`, sent),
  );
  return {
    async finish() {
      socket.write(body.slice(-1));
      const text = await reply;
      socket.destroy();
      return { status: Number(text.split(" ")[1]), text };
    },
  };
}
