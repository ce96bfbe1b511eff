import { hostname } from "node:os";
import { type StartedSso, ssoPaths, terminalRedirectUri } from "../api/routes/sso.ts";
import { Failure } from "../diagnostics/failure.ts";
import { requireTls } from "../oauth/authorization-server.ts";
import type { AccessToken } from "./logins.ts";
import { networkFetch } from "./network.ts";
import { listenForRedirect } from "./redirect-listener.ts";
import { failureOf } from "./replies.ts";
import { type RequestContext, sendRequest } from "./request.ts";

/** Gets a hub's token through its single sign-on. `show` gets the user to the provider's page. */
export async function signInAtHub(
  origin: string,
  show: (url: URL) => void,
  context: RequestContext,
): Promise<AccessToken> {
  const post = async <Reply>(path: string, body: object): Promise<Reply> => {
    const headers = { accept: "application/json", "content-type": "application/json" };
    const request = { method: "POST", url: origin + path, headers, body: JSON.stringify(body) };
    const reply = await sendRequest(networkFetch, request, { ...context, timeoutMs: 60_000 });
    if (reply.status === 200) return reply.json as Reply;
    if (reply.status !== 404) throw failureOf(reply);
    throw new Failure("not_supported", "This hub is too old for single sign-on.", {
      instructions: "Get a token from its admin, and pass it with --token env.NAME.",
    });
  };
  const listener = listenForRedirect(terminalRedirectUri(0));
  try {
    const terminal = { port: Number(new URL(listener.redirectUri).port), machine: hostname() };
    const { url, state, ticket } = await post<StartedSso>(ssoPaths.start, { terminal });
    // The system would open a URL of any scheme with whatever program is registered for it.
    const page = new URL(requireTls(url, "authorization"));
    const redirected = listener.receive(state, context.signal);
    show(page);
    const { token } = await post<{ token: string }>(ssoPaths.finish, { ticket, answer: String(await redirected) });
    return { value: token };
  } finally {
    await listener.close();
  }
}
