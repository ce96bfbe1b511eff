import { Failure } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import { claimsOf } from "./claims.ts";
import type { Login } from "./logins.ts";
import { networkFetch } from "./network.ts";
import { readReply } from "./replies.ts";
import { type RequestContext, sendRequest } from "./request.ts";

interface Named {
  id?: string;
  name: string;
}

interface Organization {
  organization: Named;
  tenants: Named[];
}

/** A login's organization and its tenants. A hub has one; UiPath's portal lists them. */
export async function organizationOf(login: Login, context: RequestContext): Promise<Organization> {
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
  const reply = await sendRequest(networkFetch, request, { ...context, secrets: [token.value] });
  return readReply(reply, { method: "GET", evidence: "confirmed" }) as Organization;
}

/** The portal may refuse an application's or personal token that works in a tenant. */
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
