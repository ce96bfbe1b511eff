import { connectionRoutes } from "../../../api/routes/connections.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireHub } from "../../../client/client.ts";
import { currentLogin } from "../../../client/current-login.ts";
import { signIn, signInFields, signInFlags } from "./browser-sign-in.ts";
import { connectionArgs, findConnection } from "./connection.ts";

export default defineCommand({
  meta: {
    description: "Sign in to a connection again (hub only)",
    details:
      "Finds the OAuth server again, and also asks for any scopes that failed calls needed. Its id stays the same, and it " +
      "keeps its old tokens until the new sign-in succeeds.",
  },
  effect: "writes",
  code: "ConnectionSignedIn",
  args: { ...signInFlags, ...connectionArgs },
  examples: ["uip is connections sign-in linear --folder-path Shared"],
  blocks: (args) => !args["no-wait"],
  async run(invocation) {
    requireHub(await currentLogin(invocation), "This command");
    const { client, connection } = await findConnection(invocation);
    const fields = await signInFields(invocation.args);
    const clientId = fields.clientId ?? connection.clientId;
    return signIn(invocation, client, { ...connection, clientId }, (redirectUri) =>
      client.send(connectionRoutes.signInAgain, { params: { id: connection.id }, body: { ...fields, redirectUri } }),
    );
  },
});
