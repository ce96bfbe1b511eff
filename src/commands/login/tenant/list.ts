import { defineCommand } from "../../../cli/command.ts";
import { organizationOf } from "../../../client/organization.ts";
import { freshLogin } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List the organization's tenants" },
  effect: "reads",
  code: "TenantList",
  examples: ["uip login tenant list"],
  async run(invocation) {
    const { tenants } = await organizationOf(await freshLogin(invocation), invocation);
    return { data: tenants.map(({ name, id }) => ({ TenantName: name, TenantId: id })) };
  },
});
