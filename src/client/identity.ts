import { Failure } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import { claimsOf } from "./claims.ts";
import { exchange, type Surroundings } from "./exchange.ts";
import type { AccessToken, Login } from "./logins.ts";
import { overNetwork } from "./network.ts";
import { readReply } from "./replies.ts";

export interface Grant {
  token: AccessToken;
  refreshToken?: string;
}

interface Named {
  id?: string;
  name: string;
}

interface Organization {
  organization: Named;
  tenants: Named[];
}

interface TokenReply {
  access_token?: string;
  expires_in?: number | string;
  refresh_token?: string;
  error?: unknown;
  error_description?: string;
}

const remedies: Record<string, string> = {
  invalid_client: "Check the application's id and secret. A machine's credentials will not do.",
  invalid_scope: "Pass --scope with scopes that the application has been granted.",
  unauthorized_client: "A secret needs a confidential application, and a browser sign-in a non-confidential one.",
};

/** Posts a grant to UiPath's identity server. Its endpoints are fixed, so there is no discovery to wait for. */
export async function requestToken(
  origin: string,
  form: Record<string, string>,
  surroundings: Surroundings,
): Promise<Grant> {
  const issuedAt = Date.now();
  const request = {
    method: "POST",
    url: `${origin}/identity_/connect/token`,
    headers: { accept: "application/json", "content-type": "application/x-www-form-urlencoded" },
    body: String(new URLSearchParams(form)),
  };
  const secrets = [form.client_secret, form.client_assertion, form.refresh_token];
  const reply = await exchange(overNetwork, request, { ...surroundings, timeoutMs: 30_000, secrets });
  const { access_token, expires_in, refresh_token, error, error_description } = (reply.json ?? {}) as TokenReply;
  if (typeof error === "string" && (reply.status === 400 || reply.status === 401)) {
    throw refusal(error, error_description, reply.status);
  }
  readReply(reply, { method: "POST", evidence: "confirmed" });
  if (!access_token) {
    throw new Failure("server_error", `${reply.host} answered with no access token.`, {
      instructions: "Check that --authority names a UiPath server.",
    });
  }
  const expiresAt = Number(expires_in) > 0 ? issuedAt + Number(expires_in) * 1000 : undefined;
  return { token: { value: access_token, issuedAt, expiresAt }, refreshToken: refresh_token };
}

/** An OAuth error, from the token endpoint or in a redirect. */
export function refusal(error: string, description?: string | null, status?: number): Failure {
  return new Failure(
    "unauthenticated",
    `The identity server refused: ${error}${description ? ` (${description})` : ""}.`,
    {
      instructions: remedies[error] ?? "Check the application's settings, then log in again.",
      http: status === undefined ? undefined : { status, errorCode: error },
    },
  );
}

/** A login's organization and its tenants. A hub has one; UiPath's portal lists them. */
export async function organizationOf(login: Login, surroundings: Surroundings): Promise<Organization> {
  if (login.target === "hub") {
    const { organization, organizationId, tenant = "", tenantId } = login;
    return { organization: { name: organization, id: organizationId }, tenants: [{ name: tenant, id: tenantId }] };
  }
  const { origin, token } = login;
  const organization = encodeURIComponent(claimsOf(token.value)?.prt_id ?? login.organization);
  const request = {
    method: "GET",
    url: `${origin}/${organization}/portal_/api/filtering/leftnav/tenantsAndOrganizationInfo`,
    headers: { accept: "application/json", authorization: `Bearer ${token.value}` },
  };
  const reply = await exchange(overNetwork, request, { ...surroundings, secrets: [token.value] });
  return readReply(reply, { method: "GET", evidence: "confirmed" }) as Organization;
}

/** The portal is made for users, and may turn away a token that works in a tenant. */
export function portalRefused(error: unknown): boolean {
  const status = error instanceof Failure ? error.details.http?.status : undefined;
  return status !== undefined && status < 500 && status !== 429;
}

export function pickTenant({ organization, tenants }: Organization, wanted: string): Named {
  const tenant = tenants.find(({ id, name }) => name === wanted || id === wanted);
  if (tenant) return tenant;
  const names = tenants.map(({ name }) => name);
  throw new Failure("not_found", `'${organization.name}' has no tenant '${wanted}'.${didYouMean(wanted, names)}`, {
    instructions: `Choose one of: ${names.join(", ")}.`,
  });
}
