import { defineCommand } from "../cli/command.ts";
import { Failure } from "../diagnostics/failure.ts";

export default defineCommand({
  meta: { description: "Show who you are logged in as" },
  effect: "reads",
  code: "User",
  examples: ["uip user"],
  async run(invocation) {
    // Imported here because `uip --help` loads this file.
    const { hubRoutes } = await import("../api/routes/hub.ts");
    const { claimsOf } = await import("../client/claims.ts");
    const { connect, freshLogin } = await import("./scope/connect.ts");
    const login = await freshLogin(invocation);
    if (login.target === "hub") {
      const { userId, name, isAdmin } = await (await connect(invocation)).send(hubRoutes.me, {});
      return { data: { UserId: userId, Name: name, Username: name, IsAdmin: isAdmin } };
    }
    const claims = claimsOf(login.token.value);
    if (!claims) {
      throw new Failure("not_supported", "A personal access token does not say whose it is.", {
        instructions: "Sign in through a browser with 'uip login --client-id <id>' to see the user.",
      });
    }
    const { sub, client_id, name, preferred_username, email, first_name, last_name } = claims;
    return {
      data: {
        UserId: sub ?? client_id,
        Name: name,
        Username: preferred_username ?? email,
        Email: email,
        FirstName: first_name,
        LastName: last_name,
      },
    };
  },
});
