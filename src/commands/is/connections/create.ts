import type { Flags } from "../../../api/flags.ts";
import { connectionRoutes, connectorKeys, grants } from "../../../api/routes/connections.ts";
import { validate } from "../../../api/schema.ts";
import { defineCommand } from "../../../cli/command.ts";
import { conflictingInput, nameFlags, requireOne } from "../../../cli/input.ts";
import { requireHub } from "../../../client/client.ts";
import { currentLogin } from "../../../client/current-login.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { signIn, signInFields, signInFlags } from "./browser-sign-in.ts";

const sources = {
  url: {
    type: "string",
    valueHint: "url",
    description: "The URL of the server or agent, which the connection is bound to",
  },
  mcp: { type: "string", valueHint: "slug", description: "Take the URL from this remote server, and attach to it" },
  agent: { type: "string", valueHint: "slug", description: "Take the URL from this A2A agent, and attach to it" },
} as const satisfies Flags;

const flags = {
  ...sources,
  personal: { type: "boolean", description: "Make it your own: nobody else's calls use it" },
  name: { type: "string", description: "Its name (default: the slug, or the URL's host; your own ends in your name)" },
  grant: {
    type: "string",
    options: grants,
    description: "client-credentials signs in as the client itself, with no browser (default: authorization-code)",
  },
  issuer: { type: "string", valueHint: "url", description: "The OAuth server, in place of the one that is advertised" },
  "authorization-url": { type: "string", valueHint: "url", description: "With --token-url, in place of its metadata" },
  "token-url": { type: "string", valueHint: "url", description: "Its token endpoint" },
  "registration-url": { type: "string", valueHint: "url", description: "Where clients register themselves" },
  "use-relay": { type: "boolean", description: "With --url: send requests from a connected relay" },
  ...signInFlags,
} as const satisfies Flags;

export default defineCommand({
  meta: {
    description: "Sign in to a server or agent that needs OAuth (hub only)",
    details:
      "Finds the OAuth server, registers with it unless --client-id is given, prints the sign-in URL and waits. With --mcp " +
      "or --agent, the connection becomes its default once you have signed in or, with --personal, your own for it.",
  },
  effect: "writes",
  code: "ConnectionCreated",
  args: {
    "connector-key": {
      type: "positional",
      options: Object.values(connectorKeys),
      description: "The connector for MCP or for A2A (default: as --mcp or --agent says, else MCP)",
    },
    ...flags,
    ...folderFlags,
  },
  examples: [
    "uip is connections create uipath-uipath-mcp --url https://example.com/mcp --folder-path Shared",
    "uip is connections create --mcp linear --personal --folder-path Shared",
    "uip is connections create --mcp github --client-id Iv1.abc --client-secret env.GITHUB_SECRET --folder-path Shared",
    "uip is connections create --agent billing --grant client-credentials --client-id hub --client-secret env.SECRET --folder-path Shared",
  ],
  blocks: (args) => !args["no-wait"] && args.grant !== "client-credentials",
  async run(invocation) {
    const { args } = invocation;
    requireHub(await currentLogin(invocation), "Creating a connection");
    const source = requireOne(args, sources);
    const implied = args.agent === undefined ? connectorKeys.mcp : connectorKeys.a2a;
    const connectorKey = args["connector-key"] ?? implied;
    if (source !== "--url" && connectorKey !== implied) throw conflictingInput(source, connectorKey);

    try {
      const body = validate(connectionRoutes.create.body, {
        connectorKey,
        url: args.url,
        attachTo: args.mcp ?? args.agent,
        personal: args.personal,
        name: args.name,
        grant: args.grant,
        ...(await signInFields(args)),
        issuer: args.issuer,
        authorizationUrl: args["authorization-url"],
        tokenUrl: args["token-url"],
        registrationUrl: args["registration-url"],
        useRelay: args["use-relay"],
      });
      const { client, folderKey } = await connectToFolder(invocation);
      return await signIn(invocation, client, body, (redirectUri) =>
        client.send(connectionRoutes.create, { folderKey, body: { ...body, redirectUri } }),
      );
    } catch (error) {
      throw nameFlags(error, flags);
    }
  },
});
