import type { Login } from "../../client/logins.ts";

const flows: Record<Login["method"], string> = {
  local: "Local",
  token: "Token",
  application: "ClientCredentials",
  browser: "Interactive",
  environment: "Token",
};

/** What is shown of a login. It holds no credential. */
export function describeLogin(login: Login, profile: string): Record<string, string | undefined> {
  const expiresAt = login.method === "local" ? undefined : login.token.expiresAt;
  const lapsed = login.method !== "local" && !login.renewal && expiresAt !== undefined && expiresAt <= Date.now();
  return {
    Status: lapsed ? "Expired" : "Logged in",
    Profile: profile,
    Target: login.target,
    BaseUrl: login.origin,
    Organization: login.organization,
    OrganizationId: login.organizationId,
    Tenant: login.tenant,
    TenantId: login.tenantId,
    Identity: login.identity,
    IdentityType: login.method === "application" ? "Application" : "User",
    AuthFlow: flows[login.method],
    CredentialSource: login.method === "environment" ? "Environment" : "SavedLogin",
    ExpirationDate: expiresAt === undefined ? undefined : new Date(expiresAt).toISOString(),
    DefaultFolder: login.folder,
  };
}
