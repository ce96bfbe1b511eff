import { connectionRoutes } from "../../../api/routes/connections.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireHub } from "../../../client/client.ts";
import { currentLogin } from "../../../client/current-login.ts";
import { signInFlags, signInWithBrowser } from "./browser-sign-in.ts";
import { connectionArgs, findConnection } from "./connection.ts";

export default defineCommand({
  meta: {
    description: "Sign in to a connection again (hub only)",
    details: "Its id stays the same, and it keeps its old tokens until the new sign-in succeeds.",
  },
  effect: "writes",
  code: "ConnectionSignedIn",
  args: { ...signInFlags, ...connectionArgs },
  examples: ["uip is connections sign-in linear --folder-path Shared"],
  blocks: (args) => !args["no-wait"],
  async run(invocation) {
    requireHub(await currentLogin(invocation), "This command");
    const { client, connection } = await findConnection(invocation);
    const { scope } = invocation.args;
    return signInWithBrowser(invocation, client, connection.clientId !== undefined, (redirectUri) =>
      client.send(connectionRoutes.signInAgain, { params: { id: connection.id }, body: { redirectUri, scope } }),
    );
  },
});
