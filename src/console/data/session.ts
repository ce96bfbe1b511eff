import { type ConsoleSession, proofHeader, sessionFile } from "../../api/routes/console.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { asFailure, request } from "./http.ts";
import { persistedStore, Store } from "./store.ts";
import { clearView } from "./view.ts";

export const session = persistedStore<ConsoleSession>("session");

/** Whether the hub ended the last session, rather than the user. */
export const wasEnded = new Store(false);
session.watch(() => session.value && wasEnded.set(false));

/** Takes an API token, or the token of a sign-in link. */
export async function signIn(credential: string): Promise<void> {
  const token = credential.trim().replace(/^Bearer +/i, "");
  if (!/^[\w-]+$/.test(token)) throw invalidField("token", "must be letters and digits that start with uip_.");
  const response = await request(sessionFile, { method: "POST", headers: { authorization: `Bearer ${token}` } });
  session.set(await response.json());
}

export async function signOut(): Promise<void> {
  await requestSignedIn(sessionFile, { method: "DELETE", headers: {} });
  session.set(undefined);
  clearView();
}

type Init = RequestInit & { headers: Record<string, string> };

/** `path` is below the organization and tenant. The URL is relative, so that a proxy's prefix carries over. */
export function tenantUrl(path: string): string {
  return `../${session.value?.organization}/${session.value?.tenant}${path}`;
}

export function requestTenant(path: string, init: Init): Promise<Response> {
  return requestSignedIn(tenantUrl(path), init);
}

async function requestSignedIn(url: string, init: Init): Promise<Response> {
  const used = session.value;
  if (!used) throw sessionEnded();
  try {
    return await request(url, { ...init, headers: { ...init.headers, [proofHeader]: used.proof } });
  } catch (error) {
    if (asFailure(error).code !== "unauthenticated") throw error;
    if (session.value === used) {
      wasEnded.set(true);
      session.set(undefined);
    }
    throw sessionEnded();
  }
}

function sessionEnded(): Failure {
  return new Failure("unauthenticated", "Your session had ended, so this was not done.", {
    instructions: "Once you have signed in, try again.",
  });
}
