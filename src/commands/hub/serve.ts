import { consolePath } from "../../api/routes/console.ts";
import { defineCommand } from "../../cli/command.ts";
import { readLogin, saveLocalLogin } from "../../client/logins.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { readTextFile } from "../../files/read.ts";
import { databaseUrlFlag, databaseUrlIn } from "./database-url.ts";

export default defineCommand({
  meta: {
    description: "Serve the hub: every server at its URL, the REST API and the console",
    details:
      "Creates the hub if there is none, and logs in to it if there is no login. Other commands on this machine then go through it. SIGTERM lets calls finish.\n\nWith a database URL and UIP_HUB_KEY, it is one of any number of replicas on PostgreSQL.",
  },
  effect: "runs",
  code: "HubServe",
  args: {
    host: {
      type: "string",
      default: "127.0.0.1",
      description: "The address to listen on; beyond loopback it needs TLS",
    },
    port: { type: "integer", default: 8700, min: 0, max: 65_535, description: "The port; 0 picks a free one" },
    "public-url": {
      type: "string",
      valueHint: "url",
      description: "Where clients reach the hub, if not at its own address",
    },
    "tls-cert": { type: "string", valueHint: "file", description: "The certificate chain, in PEM" },
    "tls-key": { type: "string", valueHint: "file", description: "Its private key, in PEM" },
    "database-url": databaseUrlFlag,
    "advertise-url": {
      type: "string",
      valueHint: "url",
      description: "Where other replicas reach this one, if not at its own address",
    },
  },
  examples: [
    "uip hub serve",
    "uip hub serve --host 0.0.0.0 --public-url https://mcp.example.com",
    "uip hub serve --database-url env.DATABASE_URL",
  ],
  blocks: () => true,
  async run({ args, profile, log, signal, report, tell, defer }) {
    const { serveHub } = await import("../../hub/serve.ts");
    const tls = await readTls(args["tls-cert"], args["tls-key"]);
    const databaseUrl = await databaseUrlIn(args["database-url"]);
    if (args["advertise-url"] !== undefined && !databaseUrl) {
      throw invalidField("--advertise-url", "is for replicas.", "Give --database-url too, or leave it out.");
    }
    const { url, replicaUrl, signInLink, stop } = await serveHub({
      host: args.host,
      port: args.port,
      publicUrl: checkUrl("--public-url", args["public-url"]),
      advertiseUrl: checkUrl("--advertise-url", args["advertise-url"]),
      databaseUrl,
      tls,
      consoleFiles: async () => (await import("../../console/files.ts")).readConsoleFiles(),
      log,
    });
    defer(stop);
    if (!readLogin(profile)) await saveLocalLogin(profile);
    await report({ data: { url, consoleUrl: url + consolePath, replicaUrl } });
    // The link is a credential, and stderr ends up in a log unless it is a terminal.
    if (process.stderr.isTTY)
      tell(`Open the console with this link, good once, for five minutes:\n${await signInLink()}`);
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return undefined;
  },
});

function checkUrl(flag: string, typed: string | undefined): string | undefined {
  if (typed === undefined) return undefined;
  const url = URL.parse(typed);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname)
    return url.href.replace(/\/+$/, "");
  throw invalidField(
    flag,
    "must be an http or https URL with no user or query.",
    "Write it like https://mcp.example.com.",
  );
}

async function readTls(
  cert: string | undefined,
  key: string | undefined,
): Promise<{ cert: string; key: string } | undefined> {
  if (cert === undefined && key === undefined) return undefined;
  if (cert === undefined || key === undefined) {
    throw new Failure("invalid_argument", "--tls-cert and --tls-key go together.", {
      reason: "MissingInput",
      instructions: "Give both.",
    });
  }
  const maxBytes = 2 ** 20;
  return { cert: await readTextFile(cert, maxBytes), key: await readTextFile(key, maxBytes) };
}
