import { type ConsoleSession, proofHeader, sessionFile } from "../../api/routes/console.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { asFailure, request } from "./http.ts";
import { persistedStore } from "./store.ts";

export const session = persistedStore<ConsoleSession>("session");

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
}

type Init = RequestInit & { headers: Record<string, string> };

/** `path` is below the organization and tenant. The URL is relative, so that a proxy's prefix carries over. */
export function requestTenant(path: string, init: Init): Promise<Response> {
  return requestSignedIn(`../${session.value?.organization}/${session.value?.tenant}${path}`, init);
}

async function requestSignedIn(url: string, init: Init): Promise<Response> {
  const used = session.value;
  try {
    return await request(url, { ...init, headers: { ...init.headers, [proofHeader]: used?.proof ?? "" } });
  } catch (error) {
    if (asFailure(error).code === "unauthenticated" && session.value === used) session.set(undefined);
    throw error;
  }
}
