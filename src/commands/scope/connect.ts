import type { Flags } from "../../api/flags.ts";
import type { Invocation } from "../../cli/command.ts";
import { type Client, createClient } from "../../client/client.ts";
import { currentLogin } from "../../client/current-login.ts";
import type { Login, RemoteLogin } from "../../client/logins.ts";
import type { TokenRenewer } from "../../client/token-renewer.ts";
import type { EmbeddedHub } from "../../hub/embedded.ts";

export const loginValidityFlag = {
  "login-validity": {
    type: "integer",
    description: "Renew the login first if fewer minutes than this remain (default: 10)",
    valueHint: "minutes",
    min: 0,
  },
} as const satisfies Flags;

/** A client of whatever the profile is logged in to. It lasts as long as the command. */
export async function connect(invocation: Invocation): Promise<Client> {
  const login = await currentLogin(invocation);
  if (login.method === "local") {
    const { baseUrl, fetch } = await openLocalHub(invocation, { create: false });
    return createClient(login, { baseUrl, fetch, authorization: async () => undefined }, invocation);
  }
  const { remoteClient } = await import("../../client/remote.ts");
  if (login.method === "environment") return remoteClient(login, invocation);
  const tokens = await tokensOf(login, invocation);
  const client = remoteClient(login, invocation, tokens);
  const { "login-validity": minutes } = invocation.args as { "login-validity"?: number };
  if (minutes !== undefined) await tokens.ensureValidFor(minutes);
  return client;
}

/** The current login, renewed first if its token expires within `minutes`. */
export async function freshLogin(invocation: Invocation, minutes = 0): Promise<Login> {
  const login = await currentLogin(invocation);
  if (login.method === "local" || login.method === "environment") return login;
  const tokens = await tokensOf(login, invocation);
  await tokens.ensureValidFor(minutes);
  return tokens.login;
}

export async function openLocalHub({ log, defer }: Invocation, { create }: { create: boolean }): Promise<EmbeddedHub> {
  const { openEmbeddedHub } = await import("../../hub/embedded.ts");
  const hub = await openEmbeddedHub({ create, log });
  defer(() => hub.close());
  return hub;
}

async function tokensOf(login: RemoteLogin, invocation: Invocation): Promise<TokenRenewer> {
  const { TokenRenewer } = await import("../../client/token-renewer.ts");
  const tokens = new TokenRenewer(login, invocation);
  invocation.defer(() => tokens.waitForRenewal());
  return tokens;
}
