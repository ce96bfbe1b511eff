import { folderRoutes } from "../api/routes/folders.ts";
import { hubRoutes } from "../api/routes/hub.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { IdentifiedServer } from "./authority.ts";
import { identityIn } from "./claims.ts";
import { signInAtHub } from "./hub-sign-in.ts";
import { type BrowserSignIn, requestToken, signInWithBrowser } from "./identity.ts";
import type { AccessToken, RemoteLogin } from "./logins.ts";
import { organizationOf, pickTenant, portalRefused } from "./organization.ts";
import { remoteClient } from "./remote.ts";
import type { RequestContext } from "./request.ts";

export type Credentials =
  | { method: "token"; token: AccessToken }
  | { method: "sso"; show(url: URL): void }
  | { method: "application"; clientId: string; scope: string; secret?: string; assertion?: string }
  | ({ method: "browser" } & Omit<BrowserSignIn, "origin">);

type LoginContext = RequestContext & { profile: string };
type TokenWithRenewal = Pick<RemoteLogin, "token" | "renewal">;
type Tenancy = Pick<RemoteLogin, "organization" | "organizationId" | "tenant" | "tenantId">;

/** Gets a token and checks that it works. Nothing is saved, so a failed attempt leaves the old login as it was. */
export async function signIn(
  server: IdentifiedServer,
  credentials: Credentials,
  context: LoginContext,
): Promise<RemoteLogin> {
  const { target, origin, organization = "", tenant } = server;
  if (credentials.method === "sso") {
    const token = await signInAtHub(origin, credentials.show, context);
    return withHubIdentity({ method: "browser", target, origin, organization, tenant, token }, context);
  }
  const { method } = credentials;
  if (target === "hub" && method !== "token") {
    throw new Failure("not_supported", `${origin} is a hub, which takes a token and has no applications.`, {
      instructions:
        "Leave out --client-id to use its single sign-on, or pass a token from its admin with --token env.NAME.",
    });
  }
  // Only after a browser sign-in can the portal be relied on to name the organization.
  if (method !== "browser" && !(organization && tenant)) throw missingNames(origin);

  const obtained = await obtainToken(origin, credentials, context);
  const login = {
    method,
    target,
    origin,
    organization,
    tenant,
    identity: identityIn(obtained.token.value),
    ...obtained,
  };
  if (target === "hub") return withHubIdentity(login, context);
  const named = method === "browser" ? { ...login, ...(await chooseTenancy(login, context)) } : login;
  if (named.tenant !== undefined) await checkTenant(named, context);
  return named;
}

async function obtainToken(
  origin: string,
  credentials: Exclude<Credentials, { method: "sso" }>,
  context: LoginContext,
): Promise<TokenWithRenewal> {
  if (credentials.method === "token") return { token: credentials.token };
  const client_id = credentials.clientId;
  if (credentials.method === "browser") {
    const { token, refreshToken } = await signInWithBrowser({ ...credentials, origin }, context);
    if (!refreshToken) return { token };
    return { token, renewal: { grant_type: "refresh_token", client_id, refresh_token: refreshToken } };
  }
  const { scope, secret, assertion = "" } = credentials;
  const grant = { grant_type: "client_credentials", client_id, scope };
  const renewal = secret === undefined ? undefined : { ...grant, client_secret: secret };
  // An assertion lasts minutes and may work only once, so it is not kept for renewal.
  const asserted = {
    ...grant,
    client_assertion: assertion,
    client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
  };
  const { token } = await requestToken(origin, renewal ?? asserted, context);
  return { token, renewal };
}

async function withHubIdentity(login: RemoteLogin, context: LoginContext): Promise<RemoteLogin> {
  const { name, organizationId, tenantId, expiresAt } = await remoteClient(login, context).send(hubRoutes.me, {});
  const token = { ...login.token, expiresAt: expiresAt ? Date.parse(expiresAt) : undefined };
  return { ...login, identity: name, organizationId, tenantId, token };
}

async function chooseTenancy(login: RemoteLogin, context: LoginContext): Promise<Tenancy> {
  const { origin, organization: wanted, tenant: wantedTenant } = login;
  const found = await organizationOf(login, context).catch((error: unknown) => {
    if (!portalRefused(error)) throw error;
    if (!(wanted && wantedTenant)) throw missingNames(origin);
  });
  if (!found) return login;
  const { organization, tenants } = found;
  if (wanted && wanted !== organization.id && wanted.toLowerCase() !== organization.name.toLowerCase()) {
    throw new Failure("unauthenticated", `You signed in to '${organization.name}', not to '${wanted}'.`, {
      instructions: `Sign in to '${wanted}' in the browser first, or leave out --organization.`,
    });
  }
  const onlyTenant = tenants.length === 1 ? tenants[0] : undefined;
  const tenant = wantedTenant === undefined ? onlyTenant : pickTenant(found, wantedTenant);
  return {
    organization: organization.name,
    organizationId: organization.id,
    tenant: tenant?.name,
    tenantId: tenant?.id,
  };
}

/** Any answer from Orchestrator but 401 and 404 shows that the token and the names are right, a 403 included. */
export async function checkTenant(login: RemoteLogin, context: LoginContext): Promise<void> {
  try {
    await remoteClient(login, context).send(folderRoutes.listForCurrentUser, { query: { skip: 0, take: 1 } });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.code === "permission_denied") return;
    if (error.code !== "not_found" && error.code !== "configuration_error") throw error;
    throw new Failure("not_found", `${login.origin} has no tenant '${login.organization}/${login.tenant}'.`, {
      instructions:
        "Check the organization and the tenant: they are the first two parts of the path in Orchestrator's URL.",
      http: error.details.http,
    });
  }
}

function missingNames(origin: string): Failure {
  return new Failure("invalid_argument", `${origin} is not a hub, so the login needs --organization and --tenant.`, {
    reason: "MissingInput",
    instructions: "Pass both, or put them in --authority: https://cloud.uipath.com/<organization>/<tenant>.",
  });
}
