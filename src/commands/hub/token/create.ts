import { tokenRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { conflictingInput, missingInput } from "../../../cli/input.ts";
import { connect } from "../../scope/connect.ts";
import { folderFlags, folderKeyOf, requireFolderChoice } from "../../scope/folder.ts";
import { connectToDatabase, databaseUrlFlag } from "../database-url.ts";

export default defineCommand({
  meta: { description: "Create a token, which is shown only once" },
  effect: "writes",
  code: "HubTokenCreate",
  args: {
    name: { type: "positional", required: true, description: "What it is for, such as laptop" },
    user: { type: "string", valueHint: "name", description: "Whose it is; by default, yours" },
    "expires-in": {
      type: "string",
      default: "90d",
      valueHint: "time",
      description: "Such as 90d, 12h or 30m, or never",
    },
    server: { type: "string", valueHint: "slug", description: "Make it valid only for this server's or toolset's URL" },
    metrics: { type: "boolean", description: "Make it valid only for /metrics" },
    ...folderFlags,
    "database-url": {
      ...databaseUrlFlag,
      description: "Make it in this PostgreSQL database, with no login: postgres://… or env.NAME",
    },
  },
  examples: [
    "uip hub token create laptop",
    "uip hub token create ci --user ana --expires-in 30d",
    "uip hub token create bot --server github --folder-path Shared",
    "uip hub token create prometheus --metrics --expires-in never",
  ],
  async run(invocation) {
    const { args } = invocation;
    const { name, user, server: slug, metrics, "expires-in": expiresIn, "database-url": databaseUrl } = args;
    if (slug !== undefined && metrics) throw conflictingInput("--server", "--metrics");
    // Otherwise someone who meant to limit a token to a folder would get one for the whole hub.
    if (slug === undefined && (args["folder-key"] ?? args["folder-path"]) !== undefined)
      throw missingInput("A folder alone does not limit a token.", "Add --server <slug>, or leave the folder out.");
    const client = await (databaseUrl === undefined ? connect(invocation) : connectToDatabase(invocation, databaseUrl));
    const server =
      slug === undefined ? undefined : { slug, folderKey: await folderKeyOf(client, requireFolderChoice(invocation)) };
    const only = metrics ? "metrics" : server;
    return {
      data: await client.send(tokenRoutes.create, { body: { name, user, expiresIn, only } }),
      instructions: "Keep the token now: only its hash is stored. Send it as 'Authorization: Bearer <token>'.",
    };
  },
});
