import { resolve } from "node:path";
import { defineCommand } from "../../../cli/command.ts";
import type { HubService } from "../../../client/service/hub-service.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { listeningIn, serveFlags } from "../serve-flags.ts";
import { isServing, loadService, statusOf } from "./state.ts";

const startMs = 5000;

export default defineCommand({
  meta: {
    description: "Start the hub now and at every login",
    details:
      "Runs 'hub serve' with these flags and this shell's UIP_HOME and PATH. Run it again to change them, or to restart after an upgrade.",
  },
  effect: "runs",
  code: "HubServiceInstall",
  args: { ...serveFlags, print: { type: "boolean", description: "Show the service's definition, and change nothing" } },
  examples: ["uip hub service install", "uip hub service install --print --output-filter definition --output plain"],
  async run({ args, profile, progress }) {
    const listening = await listeningIn(args);
    (await import("../../../hub/serve.ts")).refuseCleartext(listening);
    const flags = {
      host: args.host,
      port: args.port,
      "public-url": args["public-url"],
      "advertise-url": args["advertise-url"],
      "tls-cert": args["tls-cert"] && resolve(args["tls-cert"]),
      "tls-key": args["tls-key"] && resolve(args["tls-key"]),
      profile,
    };
    const words = Object.entries(flags).flatMap(([name, value]) =>
      value === undefined ? [] : [`--${name}`, `${value}`],
    );
    const service = await loadService();
    const installation = service.plan(["hub", "serve", ...words], listening.databaseUrl);
    const names = Object.keys(installation.privateVariables).join(", ");
    const kept = names && ` It reads ${names} from ${service.variablesFile}, which only you can open.`;
    if (args.print) {
      return {
        data: {
          manager: service.manager.name,
          name: service.name,
          file: service.file,
          definition: installation.definition,
        },
        instructions: `Nothing was changed. Without --print, this is written to ${service.file}.${kept}`,
      };
    }

    await service.requireManager();
    if ((await isServing()) && !(await service.isRunning())) {
      throw new Failure("conflict", "This hub is already being served, and not by the service.", {
        instructions: "Stop that 'uip hub serve', then run this command again.",
      });
    }
    progress("Starting the hub");
    await service.install(installation);
    for (const deadline = Date.now() + startMs; Date.now() < deadline && !(await isServing()); ) await Bun.sleep(100);
    const data = await statusOf(service);
    if (!data.isServing && !data.isRunning) throw didNotStart(service);
    const state = data.isServing ? "is serving" : "is still starting (see 'uip hub service status')";
    return { data, instructions: `The hub ${state}, and will start at every login.${kept}` };
  },
});

function didNotStart({ logs }: HubService): Failure {
  return new Failure("execution_failed", "The service is installed, but the hub did not start.", {
    instructions: `See why with: ${logs}. Then install it again, or remove it with 'uip hub service uninstall'.`,
    nextCommand: logs,
  });
}
