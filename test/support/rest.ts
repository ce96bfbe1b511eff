import { type Route, toWireRequest } from "../../src/api/route.ts";

/** Calls a serving hub's REST API as the holder of a token, or as nobody. */
export function restClient(url: string, token?: string) {
  async function send(route: Route, input: object = {}) {
    const { path, headers, ...request } = toWireRequest(route, input);
    const response = await fetch(`${url}/local/default${path}`, {
      ...request,
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    });
    const text = await response.text();
    return { status: response.status, text, body: text ? JSON.parse(text) : undefined };
  }
  /** The body of a reply that must be a success. */
  async function data(route: Route, input?: object) {
    const { status, text, body } = await send(route, input);
    if (status >= 300) throw new Error(`${route.method} ${route.path} gave ${status}: ${text}`);
    return body;
  }
  return { send, data };
}
