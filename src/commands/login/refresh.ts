import { defineCommand } from "../../cli/command.ts";
import { freshLogin, loginValidityFlag } from "../scope/connect.ts";
import { describeLogin } from "./describe.ts";

export default defineCommand({
  meta: { description: "Renew the login's access token", details: "Other commands renew it as they need to." },
  effect: "writes",
  code: "LoginRefresh",
  args: {
    "login-validity": {
      ...loginValidityFlag["login-validity"],
      description: "Renew only if fewer minutes than this remain",
    },
    "include-token": { type: "boolean", description: "Print the access token" },
  },
  examples: ["uip login refresh", "uip login refresh --login-validity 30 --include-token"],
  async run(invocation) {
    const { args, profile } = invocation;
    const login = await freshLogin(invocation, args["login-validity"] ?? Number.POSITIVE_INFINITY);
    const status = describeLogin(login, profile);
    if (login.method === "local") {
      return {
        data: status,
        instructions: "This login has no token. 'uip hub token create <name>' makes one for other programs.",
      };
    }
    return {
      data: { ...status, AccessToken: args["include-token"] ? login.token.value : undefined },
      instructions: login.renewal
        ? undefined
        : "This login cannot be renewed. When its token expires, log in with another.",
    };
  },
});
