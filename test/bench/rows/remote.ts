import { join } from "node:path";
import { reservePort } from "../../support/ports.ts";
import { Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";
import { Session } from "../client.ts";
import { compare } from "../measure.ts";
import { callsPerSecond, takeTurns } from "./calls.ts";

/** Long enough for the hub to look for it in every reply. */
const key = "a-key-that-only-the-gateways-hold";

export async function remote() {
  await using stack = new AsyncDisposableStack();
  const machine = stack.use(await Machine.withHub());
  const start = (script: string, ...args: string[]) => {
    const port = reservePort();
    stack.use(Bun.spawn([process.execPath, join(import.meta.dir, "..", script), String(port), ...args]));
    return `http://127.0.0.1:${port}`;
  };
  const upstream = start("upstream.ts", key);
  const proxyTo = (path: string) => {
    const url = start("proxy.ts", upstream + path, key);
    return until(() => Session.open({ url }));
  };
  const proxies = { jsonProxy: await proxyTo("/json"), eventsProxy: await proxyTo("/events") };

  stack.defer((await machine.serve()).stop);
  const { token } = await machine.data("hub token create bench");
  const open = async (flags: string) => {
    const { mcpUrl } = await machine.data(`agenthub mcp create ${flags} --header X-Api-Key=${key}`);
    return Session.open({ url: mcpUrl, token });
  };
  const rates = await takeTurns(9, callsPerSecond, {
    ...proxies,
    json: await open(`remote --name json --uri ${upstream}/json`),
    events: await open(`remote --name events --uri ${upstream}/events`),
    swagger: await open(`swagger --name swagger --spec-url ${upstream}/openapi.json`),
  });
  const label = "bare `fetch` proxy";
  return [
    compare("A `remote` server that answers with JSON", "calls/s", rates.json, [label, rates.jsonProxy], {
      atLeast: 0.5,
    }),
    compare("One that answers with an event stream", "calls/s", rates.events, [label, rates.eventsProxy], {
      atLeast: 0.5,
    }),
    compare("A `swagger` server", "calls/s", rates.swagger, [label, rates.jsonProxy], { atLeast: 0.4 }),
  ];
}
