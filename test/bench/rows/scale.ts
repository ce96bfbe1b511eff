import type { Route } from "../../../src/api/route.ts";
import { folderRoutes } from "../../../src/api/routes/folders.ts";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { serverTypes } from "../../../src/api/server-types/index.ts";
import type { Machine } from "../../support/uip.ts";
import { logCalls, machineWithServer, request, serveHub } from "../gateways.ts";
import { compare, elapsedMs, interleave, repeat } from "../measure.ts";
import { medianCallMs, warmUp } from "./calls.ts";
import { timeOfUip } from "./commands.ts";

const serversPerFolder = 20;
const callsPerFolder = 2000;

type Hub = Awaited<ReturnType<typeof serveHub>>;

export async function scale() {
  await using empty = await machineWithServer();
  await using tenth = await machineWithServer();
  await using full = await machineWithServer();
  await fill(tenth, 50);
  await fill(full, 500);

  const command = async (line: string, expected: string, other: Machine, atMost: number, rounds = 40) => {
    const times = await interleave(rounds, {
      full: timeOfUip(full, line, expected),
      other: timeOfUip(other, line, expected),
    });
    const label = other === empty ? "empty hub" : "a tenth of the size";
    return compare(`Full hub: \`${line}\``, "ms", times.full, [label, times.other], { atMost });
  };
  const commands = [
    await command("agenthub mcp get everything", "mcpUrl", empty, 1.3),
    await command("agenthub mcp list --folder-path folder-7", "server-19", tenth, 1.3),
    await command("agenthub mcp list --all-folders", "server-19", tenth, 10, 7),
    await command("hub calls list", "echo", tenth, 1.3),
    await command("hub calls list --folder-path folder-7", "echo", tenth, 1.3),
    await command("hub calls list --since 1s", "items", tenth, 1.3),
  ];

  await using emptyHub = await serveHub(empty);
  await using tenthHub = await serveHub(tenth);
  await using fullHub = await serveHub(full);
  const summaryOf = (hub: Hub) => () => elapsedMs(() => send(hub, gatewayRoutes.callSummary, {}));
  const summary = await interleave(7, { full: summaryOf(fullHub), tenth: summaryOf(tenthHub) });
  for (const { session } of [emptyHub, fullHub]) await warmUp(session);
  const call = await interleave(15, {
    full: () => medianCallMs(fullHub.session),
    empty: () => medianCallMs(emptyHub.session),
  });
  return [
    compare("Full hub: one tool call", "ms", call.full, ["empty hub", call.empty], { atMost: 1.3 }),
    ...commands,
    compare("Full hub: summary of all calls", "ms", summary.full, ["a tenth of the size", summary.tenth], {
      atMost: 10,
    }),
  ];
}

/** Folders and servers go in through the API. */
async function fill(machine: Machine, folders: number) {
  await using hub = await serveHub(machine);
  await repeat(folders, 4, async (folder) => {
    const { Key: folderKey } = await send(hub, folderRoutes.create, { body: { DisplayName: `folder-${folder}` } });
    await repeat(serversPerFolder, 1, (server) =>
      send(hub, serverTypes.command.create, { folderKey, body: { name: `server-${server}`, command: "/bin/cat" } }),
    );
  });
  logCalls(machine, folders * callsPerFolder, { first: 2, servers: folders * serversPerFolder });
}

async function send(hub: Hub, route: Route, input: object) {
  const response = await request(hub.api, hub.address.token, route, input);
  if (!response.ok) throw new Error(`${route.path} answered ${response.status}: ${await response.text()}`);
  return response.json();
}
