const protocolVersion = "2025-11-25";

export const handshake = { protocolVersion, capabilities: {}, clientInfo: { name: "bench", version: "1" } };

interface Address {
  url: string;
  token?: string;
}

/** A bare Streamable HTTP client, so that what is measured is the gateway. It checks every reply. */
export class Session {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  #lastId = 0;
  /** What `echo` is called at this URL. */
  echoTool = "echo";

  private constructor({ url, token }: Address) {
    this.#url = url;
    this.#headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    };
  }

  static async open(address: Address) {
    const session = new Session(address);
    await session.#request("initialize", handshake);
    session.#headers["mcp-protocol-version"] = protocolVersion;
    await session.#send("POST", { jsonrpc: "2.0", method: "notifications/initialized" });
    return session;
  }

  /** The same session, at another replica's URL. */
  through(url: string) {
    const session = new Session({ url });
    Object.assign(session.#headers, this.#headers);
    return session;
  }

  /** Each message differs, so a reply that reaches the wrong call is noticed. */
  async echo() {
    const message = `call ${this.#lastId}`;
    const result = await this.#request("tools/call", { name: this.echoTool, arguments: { message } });
    if (result.content[0].text !== `Echo: ${message}`) throw new Error(`'${message}' gave ${JSON.stringify(result)}`);
  }

  async search(query: string) {
    const result = await this.#request("tools/call", { name: "search_tools", arguments: { query } });
    if (result.structuredContent.tools.length === 0) throw new Error(`'${query}' found nothing.`);
  }

  async listTools() {
    return (await this.#request("tools/list", {})).tools;
  }

  async call(name: string): Promise<string> {
    return (await this.#request("tools/call", { name })).content[0].text;
  }

  async end() {
    await this.#send("DELETE");
  }

  async #request(method: string, params: object) {
    const id = ++this.#lastId;
    const text = await this.#send("POST", { jsonrpc: "2.0", id, method, params });
    const messages = text.startsWith("{") ? [text] : (text.match(/(?<=^data: ).+/gm) ?? []);
    const result = messages.map((message) => JSON.parse(message)).find((message) => message.id === id)?.result;
    if (!result) throw new Error(`${method} at ${this.#url} gave ${text}`);
    return result;
  }

  async #send(method: string, message?: object) {
    const body = message && JSON.stringify(message);
    const response = await fetch(this.#url, { method, headers: this.#headers, body, proxy: false });
    const text = await response.text();
    if (!response.ok) throw new Error(`${this.#url} answered ${response.status}: ${text}`);
    const sessionId = response.headers.get("mcp-session-id");
    if (sessionId) this.#headers["mcp-session-id"] = sessionId;
    return text;
  }
}
