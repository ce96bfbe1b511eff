import { defineCommand } from "../../../cli/command.ts";
import { changeLogin, sameOrganization, usesEnvironment } from "../../../client/logins.ts";
import { organizationOf, pickTenant, portalRefused } from "../../../client/organization.ts";
import { checkTenant } from "../../../client/sign-in.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { freshLogin } from "../../scope/connect.ts";
import { describeLogin } from "../describe.ts";

export default defineCommand({
  meta: {
    description: "Switch the login to another tenant",
    details: "The default folder belongs to the old tenant, so it is cleared.",
  },
  effect: "writes",
  code: "TenantSet",
  args: { name: { type: "positional", required: true, description: "The tenant's name" } },
  examples: ["uip login tenant set Production"],
  async run(invocation) {
    const { args, profile } = invocation;
    if (usesEnvironment(profile)) {
      throw new Failure("configuration_error", "The environment supplies the login, and its tenant too.", {
        instructions: "Set UIPATH_CLI_TENANT_NAME instead.",
      });
    }
    const login = await freshLogin(invocation);
    const { name, id } = await organizationOf(login, invocation).then(
      (organization) => pickTenant(organization, args.name),
      async (error: unknown) => {
        // A login that may not list the tenants can still try one.
        if (login.method === "local" || !portalRefused(error)) throw error;
        await checkTenant({ ...login, tenant: args.name }, invocation);
        return { name: args.name, id: undefined };
      },
    );
    const changed = await changeLogin(profile, (saved) =>
      saved.tenant === name || !sameOrganization(saved, login)
        ? saved
        : { ...saved, tenant: name, tenantId: id, folder: undefined },
    );
    return { data: describeLogin(changed, profile) };
  },
});
