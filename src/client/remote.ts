import { Failure } from "../diagnostics/failure.ts";
import type { FetchOptions } from "../net/fetch.ts";
import { type Client, createClient } from "./client.ts";
import { type RemoteLogin, uipFor } from "./logins.ts";
import { networkFetch } from "./network.ts";
import type { RequestContext } from "./request.ts";
import type { TokenRenewer } from "./token-renewer.ts";

/** A client of a hub or a UiPath tenant on the network. Without `tokens`, the login's token is used as it is. */
export function remoteClient(
  login: RemoteLogin,
  context: RequestContext & { profile: string },
  tokens?: TokenRenewer,
): Client {
  const { origin, organization, tenant } = login;
  if (tenant === undefined) {
    const { profile } = context;
    throw new Failure("configuration_error", `No tenant of '${organization}' is chosen yet.`, {
      instructions: `Choose one from '${uipFor(profile, "login tenant list")}' with '${uipFor(profile, "login tenant set <name>")}'.`,
    });
  }
  const currentToken = async (): Promise<string> => (await tokens?.current()) ?? login.token.value;

  async function fetch(url: string | URL, options: FetchOptions = {}): Promise<Response> {
    const { pathname, search } = new URL(url);
    const sendWith = (token: string): Promise<Response> => {
      const headers = new Headers(options.headers);
      headers.set("authorization", `Bearer ${token}`);
      return networkFetch(origin + pathname + search, { ...options, headers });
    };
    const token = await currentToken();
    const response = await sendWith(token);
    // A request refused with 401 did nothing, so it is safe to send again, unless its body was a stream.
    if (response.status !== 401 || options.body instanceof ReadableStream) return response;
    const renewed = await tokens?.replace(token);
    if (renewed === undefined) return response;
    await response.body?.cancel();
    return sendWith(renewed);
  }

  const baseUrl = `${origin}/${encodeURIComponent(organization)}/${encodeURIComponent(tenant)}`;
  const authorization = async (): Promise<string> => `Bearer ${await currentToken()}`;
  return createClient(login, { baseUrl, fetch, authorization }, context);
}
