import { type SsoOffer, type StartedSso, ssoPaths } from "../../api/routes/sso.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { request } from "./http.ts";
import { session } from "./session.ts";

/** A sign-in that this tab has started. It waits in the tab's storage while the browser is at the provider. */
interface Pending {
  ticket: string;
  /** The fragment to come back to. */
  view: string;
}

const storageKey = "uip.sso";

export async function ssoOffer(): Promise<SsoOffer> {
  return (await request(`..${ssoPaths.offer}`, {})).json();
}

/** Leaves for the provider's page. */
export async function startSso(): Promise<void> {
  const { url, ticket } = await post<StartedSso>(ssoPaths.start, {});
  sessionStorage.setItem(storageKey, JSON.stringify({ ticket, view: location.hash } satisfies Pending));
  location.assign(url);
}

/** Takes the provider's answer out of the address, which goes back to where the sign-in was started. */
export async function finishSso(answer: string): Promise<void> {
  const pending: Pending | null = JSON.parse(sessionStorage.getItem(storageKey) ?? "null");
  sessionStorage.removeItem(storageKey);
  location.replace(pending?.view || "#/");
  if (!pending) {
    throw new Failure("unauthenticated", "That sign-in was not started in this tab.", { instructions: "Start again." });
  }
  session.set(await post(ssoPaths.finish, { ticket: pending.ticket, answer }));
}

async function post<Reply>(path: string, body: object): Promise<Reply> {
  const headers = { "content-type": "application/json" };
  return (await request(`..${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
