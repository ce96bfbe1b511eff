// The least that a gateway can do: one child, ids swapped, and no sessions, authentication or log.
// Usage: bun relay.ts PORT COMMAND…
const [port, ...command] = Bun.argv.slice(2);
const child = Bun.spawn(command, { stdio: ["pipe", "pipe", "ignore"] });
const waiting = new Map<number, (reply: object) => void>();
let lastId = 0;

function send(message: object) {
  child.stdin.write(`${JSON.stringify(message)}\n`);
  child.stdin.flush();
}

Bun.serve({
  hostname: "127.0.0.1",
  port,
  development: false,
  async fetch(request) {
    const message = await request.json();
    if (message.id === undefined) {
      send(message);
      return new Response(null, { status: 202 });
    }
    const id = ++lastId;
    const { promise, resolve } = Promise.withResolvers<object>();
    waiting.set(id, resolve);
    send({ ...message, id });
    return Response.json({ ...(await promise), id: message.id });
  },
});

const decoder = new TextDecoder();
let unfinished = "";
for await (const chunk of child.stdout) {
  const lines = (unfinished + decoder.decode(chunk, { stream: true })).split("\n");
  unfinished = lines.pop() ?? "";
  for (const line of lines) {
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  }
}
