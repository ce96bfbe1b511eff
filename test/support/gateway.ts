import { join } from "node:path";
import { Machine } from "./uip.ts";

export const fixture = (name: string) => join(import.meta.dir, "../fixtures/mcp", `${name}.ts`);

/** A serving hub, with a token of its admin. Use it with `await using`. */
export async function startGateway() {
  const machine = await Machine.withHub();
  const hub = await machine.serve();
  const { token } = await machine.data("hub token create tests");
  let count = 0;
  const create = async (type: string, flags: string[]) => {
    const server = await machine.data(["agenthub", "mcp", "create", type, "--name", `server-${++count}`, ...flags]);
    return { slug: server.slug as string, url: server.mcpUrl as string };
  };
  return {
    machine,
    hub,
    token: token as string,
    /** Registers a fixture as a `command` server. */
    command: (name: string, { args = [] as string[], flags = [] as string[] } = {}) =>
      create("command", [
        "--command",
        process.execPath,
        ...[fixture(name), ...args].map((arg) => `--arg=${arg}`),
        ...flags,
      ]),
    remote: (uri: string, flags: string[] = []) => create("remote", ["--uri", uri, ...flags]),
    /** The token of a new user with the `user` role. */
    async user(name: string): Promise<string> {
      await machine.data(`hub user create ${name}`);
      await machine.data(`hub user grant ${name} --role user`);
      return (await machine.data(`hub token create ${name} --user ${name}`)).token;
    },
    [Symbol.asyncDispose]: () => machine[Symbol.asyncDispose](),
  };
}

/** The messages of a response, as they arrive. */
export async function* messagesOf(response: Response): AsyncGenerator<any> {
  if (!response.headers.get("content-type")?.includes("event-stream")) return yield await response.json();
  let pending = "";
  for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
    const lines = (pending + chunk).split("\n");
    pending = lines.pop()!;
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

/** What a tool of the rough fixture said, or the error. */
export const said = (reply: any) => reply.error ?? JSON.parse(reply.result.content[0].text);

/** An MCP client with nothing between a test and the wire. */
export class RawClient {
  readonly headers: Record<string, string>;
  #meta?: object;
  #lastId = 0;
  greeting: any;

  constructor(
    readonly url: string,
    token: string,
  ) {
    const accept = "application/json, text/event-stream";
    this.headers = { authorization: `Bearer ${token}`, "content-type": "application/json", accept };
  }

  static async legacy(url: string, token: string, capabilities = {}, protocolVersion = "2025-11-25") {
    const client = new RawClient(url, token);
    const clientInfo = { name: "raw", version: "1" };
    const response = await client.send("initialize", { protocolVersion, capabilities, clientInfo });
    client.greeting = await response.json();
    client.headers["mcp-session-id"] = response.headers.get("mcp-session-id") ?? "";
    client.headers["mcp-protocol-version"] = protocolVersion;
    return client;
  }

  static modern(url: string, token: string, capabilities = {}) {
    const client = new RawClient(url, token);
    client.headers["mcp-protocol-version"] = "2026-07-28";
    client.#meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": capabilities,
    };
    return client;
  }

  post(body: string | object, headers = {}, signal?: AbortSignal) {
    const text = typeof body === "string" ? body : JSON.stringify({ jsonrpc: "2.0", ...body });
    return fetch(this.url, { method: "POST", headers: { ...this.headers, ...headers }, body: text, signal });
  }

  send(method: string, params: any = {}, { id = ++this.#lastId as unknown, signal = undefined as any } = {}) {
    if (!this.#meta) return this.post({ id, method, params }, {}, signal);
    const name = params.name ?? params.uri;
    const headers = { "mcp-method": method, ...(name && { "mcp-name": name }) };
    return this.post({ id, method, params: { ...params, _meta: { ...this.#meta, ...params._meta } } }, headers, signal);
  }

  /** Everything that came back for a request, the reply last. */
  async exchange(method: string, params?: object) {
    return Array.fromAsync(messagesOf(await this.send(method, params)));
  }

  async request(method: string, params?: object) {
    return (await this.exchange(method, params)).at(-1);
  }

  async call(name: string, args: object = {}) {
    return said(await this.request("tools/call", { name, arguments: args }));
  }

  /** Opens the standing stream, and gathers what comes on it. */
  async listen(notifications?: object) {
    const response = await (notifications
      ? this.send("subscriptions/listen", { notifications })
      : fetch(this.url, { headers: this.headers }));
    const heard: any[] = [];
    const gather = async () => {
      for await (const message of messagesOf(response)) heard.push(message);
    };
    return { heard, ended: gather().catch(() => {}) };
  }

  close() {
    return fetch(this.url, { method: "DELETE", headers: this.headers });
  }
}
