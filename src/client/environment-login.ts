import { Failure } from "../diagnostics/failure.ts";
import { identifyServer, parseAuthority } from "./authority.ts";
import { claimsOf, identityIn, pastedToken } from "./claims.ts";
import type { RemoteLogin } from "./logins.ts";
import type { RequestContext } from "./request.ts";

/** The login that UIPATH_CLI_ENABLE_ENV_AUTH asks for. Nothing is written and nothing is renewed. */
export async function environmentLogin(context: RequestContext): Promise<RemoteLogin> {
  const pasted = variable("UIPATH_CLI_AUTH_TOKEN");
  if (!pasted) throw missing("UIPATH_CLI_AUTH_TOKEN");
  const token = pastedToken(pasted, "UIPATH_CLI_AUTH_TOKEN");
  // There is no default host: the token is sent only to UIPATH_URL, or else to its own issuer.
  const url = variable("UIPATH_URL") ?? claimsOf(token.value)?.iss;
  if (!url) throw missing("UIPATH_URL");
  const organizationId = variable("UIPATH_CLI_ORGANIZATION_ID");
  const tenantId = variable("UIPATH_CLI_TENANT_ID");
  const named = { organization: variable("UIPATH_CLI_ORGANIZATION_NAME"), tenant: variable("UIPATH_CLI_TENANT_NAME") };
  const server = await identifyServer(parseAuthority(url, "UIPATH_URL"), named, context);
  const { organization = organizationId, tenant = tenantId } = server;
  if (!organization) throw missing("UIPATH_CLI_ORGANIZATION_NAME");
  if (!tenant) throw missing("UIPATH_CLI_TENANT_NAME");
  const identity = identityIn(token.value);
  return { method: "environment", ...server, organization, organizationId, tenant, tenantId, identity, token };
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function missing(name: string): Failure {
  return new Failure("unauthenticated", `UIPATH_CLI_ENABLE_ENV_AUTH is true, but ${name} is not set.`, {
    instructions: `Set ${name}, or unset UIPATH_CLI_ENABLE_ENV_AUTH to use a saved login.`,
  });
}
