import { existsSync } from "node:fs";
import { defineCommand } from "../../cli/command.ts";
import { loginPath, usesEnvironment } from "../../client/logins.ts";

export default defineCommand({
  meta: { description: "Show where the login comes from" },
  effect: "reads",
  code: "LoginWhich",
  examples: ["uip login which"],
  async run({ profile }) {
    if (usesEnvironment(profile))
      return { data: { CredentialSource: "Environment", Variable: "UIPATH_CLI_AUTH_TOKEN" } };
    const path = loginPath(profile);
    return { data: { CredentialSource: existsSync(path) ? "SavedLogin" : "None", Profile: profile, Path: path } };
  },
});
