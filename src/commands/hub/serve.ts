import { consolePath } from "../../api/routes/console.ts";
import { defineCommand } from "../../cli/command.ts";
import { readLogin, saveLocalLogin } from "../../client/logins.ts";
import { readTextFile } from "../../files/read.ts";
import { listeningIn, serveFlags } from "./serve-flags.ts";

export default defineCommand({
  meta: {
    description: "Serve the hub: every server at its URL, the REST API and the console",
    details:
      "Creates the hub if there is none, and logs in to it if there is no login. Other commands on this machine then go through it. It logs starts, exits, failures and refusals, a line each. SIGTERM lets calls finish.\n\nWith a database URL and UIP_HUB_KEY, it is one of any number of replicas on PostgreSQL.",
  },
  effect: "runs",
  code: "HubServe",
  args: {
    ...serveFlags,
    "variables-file": { type: "string", hidden: true, description: "The variables that 'hub service install' saved" },
  },
  examples: [
    "uip hub serve",
    "uip hub serve --host 0.0.0.0 --public-url https://mcp.example.com",
    "uip hub serve --database-url env.DATABASE_URL",
  ],
  logLevel: "info",
  blocks: () => true,
  async run({ args, profile, log, signal, report, tell, defer }) {
    const { serveHub } = await import("../../hub/serve.ts");
    if (args["variables-file"])
      Object.assign(process.env, JSON.parse(await readTextFile(args["variables-file"], 2 ** 20)));
    const { url, replicaUrl, signInLink, stop } = await serveHub({
      ...(await listeningIn(args)),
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
