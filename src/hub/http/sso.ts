import { consolePath } from "../../api/routes/console.ts";
import {
  answerParameter,
  type SsoOffer,
  ssoFinish,
  ssoPaths,
  ssoStart,
  terminalRedirectUri,
} from "../../api/routes/sso.ts";
import { validate } from "../../api/schema.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { jsonIn } from "../../formats/json.ts";
import { noticePage } from "../../net/notice-page.ts";
import type { Hub } from "../hub.ts";
import { readBody } from "../oauth-server/endpoints.ts";
import { RateLimits, senderOf } from "../oauth-server/rate-limits.ts";
import { readProvider } from "../sso/provider.ts";
import { finishSso, startSso, terminalPortIn } from "../sso/sign-in.ts";
import { configuration } from "../store/settings.ts";
import { requireOwnPage } from "./authenticate.ts";
import { sessionResponse } from "./console.ts";

/** Serves `ssoPaths`, which are open to strangers. `peer` is the address that the request came from. */
export async function serveSso(hub: Hub, request: Request, path: string, peer?: string): Promise<Response> {
  const takesPost = path === ssoPaths.start || path === ssoPaths.finish;
  const allow = takesPost ? "POST" : "GET";
  if (request.method !== allow) return new Response(null, { status: 405, headers: { allow } });
  if (takesPost) hub.service(RateLimits).count("sign-in requests", senderOf(request, peer));
  const response = await (takesPost ? signIn : direct)(hub, request, path);
  response.headers.set("cache-control", "no-store");
  return response;
}

async function signIn(hub: Hub, request: Request, path: string): Promise<Response> {
  const { store } = hub;
  await requireOwnPage(store, request);
  // The settings may have just been changed through another replica.
  await store.driver.catchUp?.();
  const body = jsonIn(await readBody(request));
  if (body === undefined) throw new Failure("invalid_argument", "The request's body is not JSON.");
  if (path === ssoPaths.start) return Response.json(await startSso(hub, validate(ssoStart, body)));
  const made = await finishSso(hub, validate(ssoFinish, body));
  return made.isForTerminal ? Response.json({ token: made.token }) : sessionResponse(store, request, made);
}

/** Tells a browser where to go. */
async function direct({ store }: Hub, request: Request, path: string): Promise<Response> {
  const consoleUrl = (await configuration(store)).root + consolePath;
  if (path === ssoPaths.offer) {
    const issuer = await store.cached("sso issuer", async () => (await readProvider(store))?.settings.issuer ?? "");
    return Response.json({ provider: URL.parse(issuer)?.host, consoleUrl } satisfies SsoOffer);
  }
  const answer = new URL(request.url).searchParams;
  const port = terminalPortIn(answer.get("state") ?? "");
  if (port && answer.has("code")) return confirmTerminal(`${terminalRedirectUri(port)}?${answer}`);
  const location = port
    ? `${terminalRedirectUri(port)}?${answer}`
    : `${consoleUrl}#${new URLSearchParams({ [answerParameter]: String(answer) })}`;
  return new Response(null, { status: 303, headers: { location, "referrer-policy": "no-referrer" } });
}

/** Anyone on the browser's computer can start a sign-in and listen on a port, and the provider may ask nothing. */
function confirmTerminal(href: string): Response {
  const question =
    "A terminal on this computer asks to sign in to this hub as you, with all your rights. " +
    "Allow it only if you have just run 'uip login' yourself. If someone sent you here, close this tab.";
  return noticePage(200, question, { text: "Allow", href });
}
