import { Database } from "bun:sqlite";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { serverTypes } from "../../../src/api/server-types/index.ts";
import { hubPaths } from "../../../src/hub/store/paths.ts";
import type { Machine } from "../../support/uip.ts";
import { Session } from "../client.ts";
import { machineWithServer, request, serveHub } from "../gateways.ts";
import { compare, elapsedMs, interleave, median, repeat, within } from "../measure.ts";
import { medianCallMs, warmUp } from "./calls.ts";

const [servers, toolsPerServer, vocabulary] = [200, 50, 5000];

export async function oneUrl() {
  await using machine = await machineWithServer();
  await machine.data("agenthub mcp refresh-tools everything --wait");
  const { Key: folderKey } = await machine.data("or folders create Large");
  await using hub = await serveHub(machine);
  const { token, url } = hub.address;

  const whole = await Session.open({ url: url.replace(/\/everything$/, ""), token });
  whole.echoTool = "everything_echo";
  for (const session of [hub.session, whole]) await warmUp(session);
  const call = await interleave(15, { folder: () => medianCallMs(whole), direct: () => medianCallMs(hub.session) });

  const create = (index: number) =>
    request(hub.api, token, serverTypes.command.create, {
      folderKey,
      body: { name: `server-${index}`, command: "/bin/cat" },
    });
  await repeat(servers, 4, create);
  const phrase = phrases();
  storeTools(machine, folderKey, phrase);
  const children = async () => (await (await request(hub.api, token, gatewayRoutes.status, {})).json()).children;
  const before = await children();
  const large = await Session.open({ url: `${hub.api}/agenthub_/mcp/${folderKey}`, token });
  const longestWait = await longestCallDuring(hub.session, async () => {
    await large.listTools();
    await large.search(phrase(6));
  });
  const times: number[] = [];
  await repeat(300, 1, async () => times.push(await elapsedMs(() => large.search(phrase(6)))));

  const size = `${servers} servers and ${(servers * toolsPerServer).toLocaleString("en")} tools`;
  return [
    compare("One tool call through the folder's URL", "ms", call.folder, ["direct", call.direct], { atMost: 1.15 }),
    within(`A search of ${size}`, "ms", median(times), 20),
    within("Another call's longest wait while they are indexed", "ms", longestWait, 100),
    within("Started by listing and searching them", "children", (await children()) - before, 0),
  ];
}

/** Made-up words, as uneven in frequency as those of real text. */
function phrases() {
  let state = 1;
  const word = () => {
    state = (state * 48_271) % 2_147_483_647;
    const rank = Math.floor((vocabulary / 10) ** (state / 2_147_483_647) * 10);
    return [...String(rank)]
      .map((digit) => ["ba", "ce", "di", "fo", "gu", "ka", "le", "mi", "no", "pu"][+digit])
      .join("");
  };
  return (words: number) => Array.from({ length: words }, word).join(" ");
}

/** Straight into the database, since no server is to be started. */
function storeTools(machine: Machine, folderKey: string, phrase: (words: number) => string) {
  using database = new Database(hubPaths(machine.home).database);
  database.run("pragma busy_timeout = 15000");
  const ids = database.query("select id from servers where folder_key = ?").values(folderKey).flat();
  if (ids.length !== servers) throw new Error(`Only ${ids.length} servers were created.`);
  const insert = database.query(
    "insert into tools (id, server_id, position, definition, created_at, updated_at) values (?, ?, ?, ?, '', '')",
  );
  const parameter = () => [phrase(1), { type: "string", description: phrase(8) }];
  database.transaction(() => {
    for (const id of ids as string[]) {
      for (let position = 0; position < toolsPerServer; position++) {
        const inputSchema = { type: "object", properties: Object.fromEntries(Array.from({ length: 4 }, parameter)) };
        const tool = { name: `${phrase(2).replace(" ", "_")}_${position}`, description: phrase(25), inputSchema };
        insert.run(crypto.randomUUID(), id, position, JSON.stringify(tool));
      }
    }
    database.run("update hub set revision = revision + 1");
  })();
}

async function longestCallDuring(session: Session, work: () => Promise<void>) {
  let isOver = false;
  let longest = 0;
  const working = work().finally(() => {
    isOver = true;
  });
  while (!isOver) longest = Math.max(longest, await elapsedMs(() => session.echo()));
  await working;
  return longest;
}
