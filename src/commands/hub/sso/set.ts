import { ssoRoutes } from "../../../api/routes/sso.ts";
import { defineCommand } from "../../../cli/command.ts";
import { secretValue } from "../../../cli/secret-value.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Turn single sign-on on, or replace its settings",
    details:
      "Register a web application at the provider first, with the redirect URI that 'uip hub sso get' shows. " +
      "People begin with no role. Tokens and 'uip hub console' keep working for users who were made by hand.",
  },
  effect: "writes",
  code: "HubSsoSet",
  args: {
    issuer: { type: "string", required: true, valueHint: "url", description: "The provider's issuer" },
    "client-id": {
      type: "string",
      required: true,
      valueHint: "id",
      description: "The hub's application at the provider",
    },
    "client-secret": { type: "string", valueHint: "env.NAME", description: "Its secret, if it has one" },
    "groups-claim": {
      type: "string",
      valueHint: "name",
      description: "The claim that lists a person's groups (default: groups)",
    },
    "allow-domain": {
      type: "string",
      multiple: true,
      valueHint: "domain",
      description: "Let in only people with a verified email address there",
    },
    scope: { type: "string", valueHint: "scopes", description: "More scopes to ask for, separated by spaces" },
  },
  examples: [
    "uip hub sso set --issuer https://login.example.com --client-id uip --client-secret env.SSO_SECRET --allow-domain example.com",
  ],
  async run(invocation) {
    const { args, log } = invocation;
    const secret = args["client-secret"];
    const body = {
      issuer: args.issuer,
      clientId: args["client-id"],
      clientSecret: secret === undefined ? undefined : (await secretValue(secret, "--client-secret")).trim(),
      groupsClaim: args["groups-claim"],
      allowedDomains: args["allow-domain"],
      scope: args.scope,
    };
    const { warnings = [], ...data } = await (await connect(invocation)).send(ssoRoutes.set, { body });
    for (const warning of warnings) log.warn(warning);
    return {
      data,
      instructions: `The provider must allow the redirect URI ${data.redirectUri}. Give people roles with 'uip hub group'.`,
    };
  },
});
