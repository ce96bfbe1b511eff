import { type Route, type RouteInput, type RouteReply, toWireRequest } from "../api/route.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { Fetch } from "../net/fetch.ts";
import type { Login } from "./logins.ts";
import { readReply } from "./replies.ts";
import { type RequestContext, sendRequest } from "./request.ts";

/** How requests reach the embedded hub, another hub or a UiPath tenant. */
interface Transport {
  /** Ends in `/<organization>/<tenant>`. */
  baseUrl: string;
  /**
   * Authenticated and streaming, with no deadline, for an `mcpUrl`. Only the URL's path and query count: the request
   * goes to the login's own hub or tenant, so a URL in a reply cannot send the token elsewhere.
   */
  fetch: Fetch;
  /** A fresh value for the `Authorization` header. The embedded hub needs none. */
  authorization(): Promise<string | undefined>;
}

export interface Client extends Transport {
  target: Login["target"];
  embedded: boolean;
  login: Login;
  /** The command that it serves. */
  context: RequestContext;
  /** On a UiPath tenant, a write may succeed with no body, which gives undefined. */
  send<R extends Route>(route: R, input: RouteInput<R>, options?: SendOptions): Promise<RouteReply<R>>;
}

interface SendOptions {
  /** How long the whole reply may take: a minute, unless given. `Infinity` waits for ever. */
  timeoutMs?: number;
}

export function createClient(login: Login, transport: Transport, context: RequestContext): Client {
  const client: Client = {
    baseUrl: transport.baseUrl,
    fetch: transport.fetch,
    authorization: transport.authorization,
    target: login.target,
    embedded: login.method === "local",
    login,
    context,
    async send<R extends Route>(route: R, input: RouteInput<R>, options?: SendOptions): Promise<RouteReply<R>> {
      if (route.evidence === "hub") requireHub(client, "This command");
      const { path, ...request } = toWireRequest(route, input);
      const url = transport.baseUrl + path;
      const secrets = [await transport.authorization()];
      const reply = await sendRequest(transport.fetch, { url, ...request }, { ...context, ...options, secrets });
      return readReply(reply, route) as RouteReply<R>;
    },
  };
  return client;
}

/** Refuses, on a UiPath tenant, what only a hub has. `feature` starts a sentence: "--pin-tools". */
export function requireHub({ target }: Pick<Client, "target">, feature: string): void {
  if (target === "hub") return;
  throw new Failure("not_supported", `${feature} needs a hub, and this login is to a UiPath tenant.`, {
    instructions: "To use a hub beside this login, run 'uip login --local --profile hub' and pass '--profile hub'.",
  });
}
