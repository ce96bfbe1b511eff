import { toWireRequest } from "../../../api/route.ts";
import { serverRoutes } from "../../../api/routes/servers.ts";
import { tunnelRoutes } from "../../../api/routes/tunnels.ts";
import { fields, slug as slugSchema, validate } from "../../../api/schema.ts";
import { secretsIn } from "../../../api/secrets.ts";
import type { Server } from "../../../api/server.ts";
import { selfhosted } from "../../../api/server-types/selfhosted.ts";
import { variablesFromFlags } from "../../../api/shared-flags.ts";
import type { Launch } from "../../../children/program.ts";
import { defineCommand } from "../../../cli/command.ts";
import type { Client } from "../../../client/client.ts";
import { Failure, hasCode } from "../../../diagnostics/failure.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "Serve a stdio server on this machine through the hub",
    details:
      "Registers a selfhosted server, dials out to the hub, and runs until it is interrupted. The command runs here " +
      "whenever the hub needs the server, and is never sent to the hub. The slug belongs to whoever hosts it first.",
  },
  effect: "runs",
  code: "AgentHubMcpHost",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    command: { type: "positional", multiple: true, required: true, description: "The command to run, after --" },
    env: {
      type: "string",
      multiple: true,
      valueHint: "key=value",
      description: "A variable for the command; a name alone takes its value from this shell",
    },
    cwd: { type: "string", valueHint: "dir", description: "The command's working directory (default: this one)" },
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp host notes --folder-path Shared -- npx -y @modelcontextprotocol/server-filesystem ./notes",
    "uip agenthub mcp host reports --env API_TOKEN --folder-path Shared -- python server.py",
  ],
  blocks: () => true,
  async run(invocation) {
    const { args, log, report } = invocation;
    const [{ whyUnstartable }, { serveChild }, { keepTunnel, requireServingHub }] = await Promise.all([
      import("../../../children/spawn.ts"),
      import("../../../net/tunnel/child.ts"),
      import("../../hub/tunnel.ts"),
    ]);
    const { slug } = validate(fields({ slug: slugSchema }), { slug: args.slug });
    const launch = launchOf(args.command, args.env, args.cwd);
    const obstacle = whyUnstartable(launch);
    if (obstacle) {
      throw new Failure("invalid_argument", `The server could not start: ${obstacle}.`, {
        instructions: "Check the command after --, and --cwd.",
      });
    }
    const { client, folderKey } = await connectToFolder(invocation);
    await requireServingHub(client, "Hosting");
    await register(client, folderKey, slug);

    await keepTunnel(invocation, client, {
      request: toWireRequest(tunnelRoutes.host, { folderKey, params: { slug } }),
      async accept(stream) {
        const { exitCode, summary, stderr } = await serveChild(stream, launch);
        log[exitCode ? "warn" : "info"](`A child ${summary}.${exitCode && stderr ? `\n${stderr}` : ""}`);
      },
      async connected(isFirst) {
        const server = await storeTools(client, folderKey, slug);
        if (isFirst) await report({ data: server });
      },
    });
    return undefined;
  },
});

function launchOf([command = "", ...args]: string[], variables: string[] = [], cwd?: string): Launch {
  const env: Launch["env"] = JSON.parse(variablesFromFlags(variables.map(withValue)) ?? "{}");
  const secrets = secretsIn({ environmentVariables: env, arguments: args }).map(({ value }) => value);
  return { command, args, env, cwd, secrets };
}

function withValue(variable: string, index: number): string {
  if (variable.includes("=")) return variable;
  const value = process.env[variable];
  if (value !== undefined) return `${variable}=${value}`;
  // The text is not shown, since it may be a secret typed without its name.
  throw new Failure("invalid_argument", `--env: variable ${index + 1} has no '=', and is not set in this shell.`, {
    instructions: "Export it, or write --env NAME=VALUE.",
  });
}

/** A conflict is ignored here: the hub checks who owns the slug when the tunnel connects. */
async function register(client: Client, folderKey: string, slug: string): Promise<void> {
  try {
    await client.send(selfhosted.create, { folderKey, body: { name: slug, slug } });
  } catch (error) {
    if (!hasCode(error, "conflict")) throw error;
  }
}

/** Pinned tools change only when someone accepts the change. */
async function storeTools(client: Client, folderKey: string, slug: string): Promise<Server> {
  const read = (): Promise<Server> => client.send(serverRoutes.get, { folderKey, params: { slug } });
  const server = await read();
  if (!server.isActive || (server.pinTools && server.toolCount)) return server;
  await client.send(serverRoutes.refreshTools, { params: { folderKey, slug } }, { timeoutMs: Infinity });
  return read();
}
