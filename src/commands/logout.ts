import { defineCommand } from "../cli/command.ts";

export default defineCommand({
  meta: {
    description: "Remove the saved login",
    details: "A token from a hub's single sign-on is revoked. Any other stays, and so does a hub's data.",
  },
  effect: "writes",
  code: "Message",
  examples: ["uip logout", "uip logout --profile staging"],
  async run(invocation) {
    const { profile } = invocation;
    // Imported here because `uip --help` loads this file.
    const { loginPath, usesEnvironment } = await import("../client/logins.ts");
    const removed = await (await import("../client/log-out.ts")).logOut(invocation);
    return {
      data: { Message: removed ? `Logged out. Removed ${loginPath(profile)}.` : "Already logged out." },
      instructions: usesEnvironment(profile)
        ? "The environment still supplies a login: unset UIPATH_CLI_ENABLE_ENV_AUTH."
        : undefined,
    };
  },
});
