import { setTimeout as sleep } from "node:timers/promises";
import type { Flags, FlagValues } from "../../../api/flags.ts";
import { signInRedirectPath } from "../../../api/route.ts";
import { type Connection, connectionRoutes, type SignIn } from "../../../api/routes/connections.ts";
import { hubRoutes } from "../../../api/routes/hub.ts";
import { openBrowser } from "../../../children/browser.ts";
import type { Invocation, Outcome } from "../../../cli/command.ts";
import { conflictingInput } from "../../../cli/input.ts";
import { secretValue } from "../../../cli/secret-value.ts";
import type { Client } from "../../../client/client.ts";
import { isLoopbackUrl } from "../../../client/network.ts";
import { listenForRedirect, type RedirectListener } from "../../../client/redirect-listener.ts";
import { Failure } from "../../../diagnostics/failure.ts";

export const signInFlags = {
  "client-id": { type: "string", valueHint: "id", description: "A client that you registered with the OAuth server" },
  "client-secret": {
    type: "string",
    valueHint: "secret",
    description: "Its secret; env.NAME reads a variable, and - stdin",
  },
  resource: {
    type: "string",
    valueHint: "uri",
    description: "The resource indicator, or none to send none (default: what the server advertises)",
  },
  scope: {
    type: "string",
    valueHint: "scopes",
    description: "Scopes, with spaces between (default: what the server asks for)",
  },
  "redirect-uri": {
    type: "string",
    valueHint: "url",
    description: "Receive the redirect on this machine, at this loopback URL",
  },
  "no-browser": { type: "boolean", description: "Only print the sign-in URL" },
  "no-wait": { type: "boolean", description: "Return the sign-in URL at once; the running hub receives the redirect" },
} as const satisfies Flags;

type SignInInvocation = Invocation<FlagValues<typeof signInFlags>>;

const pollMs = 400;

/** The fields that `create` and `sign-in` both send. */
export async function signInFields(args: FlagValues<typeof signInFlags>): Promise<Record<string, string | undefined>> {
  const { "client-id": clientId, "client-secret": secret, scope, resource } = args;
  return { clientId, clientSecret: secret && (await secretValue(secret, "--client-secret")), scope, resource };
}

/**
 * Starts a sign-in and, for a person, opens the browser and waits. The hub receives the redirect if it is serving; else
 * this command does.
 */
export async function signIn(
  invocation: SignInInvocation,
  client: Client,
  { clientId, grant }: Pick<Connection, "clientId" | "grant">,
  start: (redirectUri: string | undefined) => Promise<SignIn>,
): Promise<Outcome> {
  const { args, progress, tell } = invocation;
  if (args["no-wait"] && args["redirect-uri"]) throw conflictingInput("--no-wait", "--redirect-uri");
  const { isServing, publicUrl } = await client.send(hubRoutes.me, {});
  const needsListener = !isServing && !args["no-wait"] && grant !== "client-credentials";
  const here = args["redirect-uri"] ?? (needsListener ? loopbackUri(publicUrl, clientId !== undefined) : undefined);
  const listener = here === undefined ? undefined : listenForRedirect(here);
  invocation.defer(() => listener?.close());

  progress("Asking the OAuth server");
  const { connection, authUrl } = await start(listener?.redirectUri);
  const { id } = connection;
  if (!authUrl) return signedIn(connection);
  if (args["no-wait"]) {
    const first = isServing ? "Open" : `Start 'uip hub serve' at ${publicUrl}, then open`;
    return {
      data: { ConnectionId: id, State: connection.state, Status: "AuthorizationPending", AuthUrl: authUrl },
      instructions: `${first} AuthUrl within 15 minutes. Then check with 'uip is connections ping ${id}'.`,
    };
  }
  const ended = listener ? takeRedirect(invocation, client, id, listener, authUrl) : awaitHub(invocation, client, id);
  tell(`Sign in at ${authUrl}`);
  if (!args["no-browser"]) openBrowser(new URL(authUrl));
  return signedIn(await ended.catch((error) => Promise.reject(withRetryCommand(error, id))));
}

function signedIn({ id, name, state }: Connection): Outcome {
  return { data: { ConnectionId: id, Name: name, State: state } };
}

/** A client that the user registered has a fixed redirect URI, so use the one that a serving hub would. */
function loopbackUri(publicUrl: string, isFixed: boolean): string {
  const isHere = publicUrl.startsWith("http:") && isLoopbackUrl(new URL(publicUrl));
  return (isFixed && isHere ? publicUrl : "http://127.0.0.1:0") + signInRedirectPath;
}

async function takeRedirect(
  { signal }: SignInInvocation,
  client: Client,
  id: string,
  listener: RedirectListener,
  authUrl: string,
): Promise<Connection> {
  const query = await listener.receive(new URL(authUrl).searchParams.get("state") ?? "", signal);
  return client.send(connectionRoutes.finishSignIn, { params: { id }, body: { query: String(query) } });
}

async function awaitHub({ signal }: SignInInvocation, client: Client, id: string): Promise<Connection> {
  for (;;) {
    await sleep(pollMs, undefined, { signal }).catch(() => Promise.reject(new Failure("cancelled", "Cancelled.")));
    const connection = await client.send(connectionRoutes.get, { params: { id } });
    if (connection.isSigningIn) continue;
    if (connection.problem) throw new Failure("upstream_failed", connection.problem);
    return connection;
  }
}

/** The connection exists by now, so running `create` again would make a second one. */
function withRetryCommand(error: unknown, id: string): unknown {
  if (!(error instanceof Failure)) return error;
  const nextCommand = `uip is connections sign-in ${id}`;
  return new Failure(error.code, error.message, {
    ...error.details,
    instructions: `To try again, run: ${nextCommand}`,
    nextCommand,
  });
}
