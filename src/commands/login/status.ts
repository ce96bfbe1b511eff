import { defineCommand } from "../../cli/command.ts";
import { currentLogin } from "../../client/current-login.ts";
import { readLogin, uipFor, usesEnvironment, waysToLogIn } from "../../client/logins.ts";
import { describeLogin } from "./describe.ts";

export default defineCommand({
  meta: {
    description: "Show what you are logged in to",
    details: "It renews nothing and does not try the token; 'uip user' asks a hub who you are.",
  },
  effect: "reads",
  code: "LoginStatus",
  args: { detailed: { type: "boolean", hidden: true, description: "UiPath's CLI needs this to show everything" } },
  examples: ["uip login status"],
  async run(invocation) {
    const { profile } = invocation;
    if (!usesEnvironment(profile) && !readLogin(profile)) {
      return { data: { Status: "Not logged in", Profile: profile }, instructions: waysToLogIn(profile) };
    }
    const data = describeLogin(await currentLogin(invocation), profile);
    return {
      data,
      instructions: data.Status === "Expired" ? `Log in again with '${uipFor(profile, "login")}'.` : undefined,
    };
  },
});
