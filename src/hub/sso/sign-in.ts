import type * as v from "valibot";
import type { StartedSso, ssoFinish, ssoStart } from "../../api/routes/sso.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { exchangeCode } from "../../oauth/client.ts";
import { OAuthRefusal } from "../../oauth/errors.ts";
import { type Person, personSignedIn, startAuthentication } from "../../oauth/openid.ts";
import { auditRefusal, countLastHour } from "../access/audit-log.ts";
import { issueSession } from "../access/console-sessions.ts";
import { issueLoginToken } from "../access/tokens.ts";
import type { Hub } from "../hub.ts";
import type { AuditEvent } from "../store/audit.ts";
import { currentKeyId, type Db, type Store, system } from "../store/store.ts";
import { addPerson, confirmPerson, domainProblem, type KnownUser, saveRefreshToken, userKnownAs } from "./people.ts";
import { contextOf, type Provider, readProvider, redirectUriOf } from "./provider.ts";

// A sign-in that is under way is not stored. Whoever starts one holds it as an encrypted ticket, so strangers cost no
// rows, any replica can finish it, and the provider's answer is of no use to anyone else who sees it.

type Start = v.InferOutput<typeof ssoStart>;

interface Ticket extends Start {
  issuer: string;
  state: string;
  verifier: string;
  nonce: string;
  expiresAt: number;
}

interface SignedIn {
  /** A console session's, or an API token for a terminal. */
  token: string;
  expiresAt: string;
  isForTerminal: boolean;
}

const validMs = 15 * 60_000;
const ticketPlace = "sso-ticket";
const maxSignInsPerHour = 30;

export async function startSso(hub: Hub, { terminal }: Start): Promise<StartedSso> {
  const { store } = hub;
  const provider = await requireProvider(store);
  const { issuer, scope } = provider.settings;
  const request = { redirectUri: await redirectUriOf(store), scope, statePrefix: terminal ? `${terminal.port}.` : "" };
  const { url, ...secrets } = await startAuthentication(await contextOf(hub, provider), request);
  const ticket: Ticket = { ...secrets, terminal, issuer, expiresAt: Date.now() + validMs };
  const keyId = await currentKeyId(store.db);
  return { url: url.href, state: ticket.state, ticket: await store.keyring.seal(keyId, ticketPlace, ticket) };
}

/** The port of the terminal that waits for the answer with this state. Undefined for the console. */
export function terminalPortIn(state: string): number | undefined {
  const port = Number(/^(\d{4,5})\./.exec(state)?.[1]);
  return port >= 1024 && port <= 65_535 ? port : undefined;
}

export async function finishSso(hub: Hub, given: v.InferOutput<typeof ssoFinish>): Promise<SignedIn> {
  const { store } = hub;
  const provider = await requireProvider(store);
  const attempt: Pick<AuditEvent, "target" | "by"> = { target: "single sign-on" };
  try {
    const answer = new URLSearchParams(given.answer);
    const { terminal, issuer, verifier, nonce } = await openTicket(store, provider, given.ticket, answer);
    attempt.target = terminal ? "terminal" : "console";
    const context = await contextOf(hub, provider);
    const issued = await exchangeCode(context, answer, { redirectUri: await redirectUriOf(store), verifier });
    const person = await personSignedIn(context, issued, nonce);
    const { refresh, askedAt } = issued.tokens;

    const event = { action: "sign-in.accept", target: attempt.target, detail: remarksOn(person, refresh) } as const;
    return await store.change(system, event, async (change) => {
      const { db } = change;
      const known = await userKnownAs(db, issuer, person.subject);
      attempt.by = known && { user: known.name };
      // The settings may have changed while the provider was being asked.
      const { settings } = await requireProvider(store, db);
      if (settings.issuer !== issuer) throw unknownSignIn();
      const problem = domainProblem(settings, person);
      if (problem)
        throw new Failure("permission_denied", problem, {
          instructions: "Use another account, or ask an admin of this hub.",
        });
      if (known) await refuseTooOften(db, known);

      const user = known ?? (await addPerson(change, issuer, person));
      await confirmPerson(change, user, person, askedAt);
      // Some providers give a refresh token only the first time.
      if (refresh) await saveRefreshToken(change, user.id, refresh);
      const made = terminal ? await issueLoginToken(db, user, terminal.machine) : await issueSession(db, user.id);
      change.describe({ by: { user: user.name, token: made.name } });
      return { ...made, isForTerminal: terminal !== undefined };
    });
  } catch (error) {
    if (error instanceof Failure) await auditRefusal(store, { ...attempt, detail: error.message });
    if (!(error instanceof OAuthRefusal)) throw error;
    // The provider is up and said no, as it does when someone cancels.
    throw new Failure("unauthenticated", error.message, {
      instructions: "Start again. If it is refused again, tell an admin of this hub.",
    });
  }
}

async function requireProvider(store: Store, db?: Db): Promise<Provider> {
  const provider = await readProvider(store, db);
  if (provider) return provider;
  throw new Failure("not_supported", "This hub has no single sign-on.", {
    instructions: "Get a token from its admin ('uip hub token create'), and pass it with --token env.NAME.",
  });
}

async function openTicket(
  store: Store,
  { settings }: Provider,
  sealed: string,
  answer: URLSearchParams,
): Promise<Ticket> {
  const ticket = await store.keyring.unseal<Ticket>(ticketPlace, sealed).catch(() => undefined);
  const isGood =
    ticket?.state === answer.get("state") && ticket.issuer === settings.issuer && ticket.expiresAt > Date.now();
  if (isGood) return ticket;
  throw unknownSignIn();
}

function unknownSignIn(): Failure {
  return new Failure("unauthenticated", "That sign-in was not started here, or was started over 15 minutes ago.", {
    instructions: "Start again.",
  });
}

/** Sign-ins are limited, since each adds a token and a row of the audit log. */
async function refuseTooOften(db: Db, { name }: KnownUser): Promise<void> {
  if ((await countLastHour(db, { user: name, action: "sign-in.accept" }, maxSignInsPerHour)) < maxSignInsPerHour)
    return;
  const message = `${name} has signed in ${maxSignInsPerHour} times within an hour, which is the limit.`;
  throw new Failure("rate_limited", message, { instructions: "Try again later." });
}

/** What an admin needs to know when someone has less access than they should. */
function remarksOn({ hasUnknownGroups }: Person, refreshToken: string | undefined): string {
  const remarks = [
    !refreshToken && "no refresh token came",
    hasUnknownGroups && "the provider did not list their groups",
  ];
  return ["single sign-on", ...remarks].filter(Boolean).join("; ");
}
