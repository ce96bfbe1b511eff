import { defineCommand } from "../../cli/command.ts";
import { freshLogin, loginFlags } from "../parts/connect.ts";
import { describeLogin } from "../parts/login-status.ts";

export default defineCommand({
  description: "Renew the login's access token",
  details: "Other commands renew it as they need to. A login that holds only a token has nothing to renew.",
  effect: "writes",
  code: "LoginRefresh",
  args: {
    "login-validity": { ...loginFlags["login-validity"], description: "Renew only if fewer minutes than this remain" },
    "include-token": { type: "boolean", description: "Print the access token" },
  },
  examples: ["uip login refresh", "uip login refresh --login-validity 30 --include-token"],
  async run(invocation) {
    const { args, profile } = invocation;
    const login = await freshLogin(invocation, args["login-validity"] ?? Number.POSITIVE_INFINITY);
    const AccessToken = args["include-token"] && login.method !== "local" ? login.token.value : undefined;
    return { data: { ...describeLogin(login, profile), AccessToken } };
  },
});
