import { defineCommand } from "../cli/command.ts";

export default defineCommand({
  meta: {
    description: "Remove the saved login",
    details: "A hub's data stays, and so does a token: revoke it where it was made.",
  },
  effect: "writes",
  code: "Message",
  examples: ["uip logout", "uip logout --profile staging"],
  async run({ profile }) {
    // Imported here because `uip --help` loads this file.
    const { loginPath, removeLogin, usesEnvironment } = await import("../client/logins.ts");
    const removed = await removeLogin(profile);
    return {
      data: { Message: removed ? `Logged out. Removed ${loginPath(profile)}.` : "Already logged out." },
      instructions: usesEnvironment(profile)
        ? "The environment still supplies a login: unset UIPATH_CLI_ENABLE_ENV_AUTH."
        : undefined,
    };
  },
});
