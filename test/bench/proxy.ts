// The least that a gateway to a remote server can do: add a key, and pass the request on with `fetch`.
// Usage: bun proxy.ts PORT URL KEY
const [port, url, key] = Bun.argv.slice(2);

Bun.serve({
  hostname: "127.0.0.1",
  port,
  development: false,
  async fetch(request) {
    const headers = { "content-type": "application/json", "x-api-key": key };
    const reply = await fetch(url, { method: "POST", headers, body: await request.bytes(), proxy: false });
    const { status } = reply;
    return new Response(await reply.bytes(), {
      status,
      headers: { "content-type": reply.headers.get("content-type") ?? "" },
    });
  },
});
