import { expect, test } from "bun:test";
import { join } from "node:path";
import type { Route } from "../../src/api/route.ts";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { startKeyedServer } from "../fixtures/keyed-server.ts";
import { browse } from "../fixtures/oauth-server.ts";
import { filesHolding } from "../support/leaks.ts";
import { restClient } from "../support/rest.ts";
import { routeTable } from "../support/routes.ts";
import { Machine } from "../support/uip.ts";

/** Every secret that is planted starts with this. */
const S = "pl4nted";

/** A program that prints all that it was given on stderr, and fails. */
const blurter = `--command /bin/sh --arg -c --arg 'echo "$@" $API_TOKEN $DB_URL $PLAIN >&2; exit 1' --arg sh`;
const itsSecrets = `--arg --password=${S}-flag --arg --api-key --arg ${S}-next --arg %ASSETS/Login% --env API_TOKEN=${S}-variable
  --env DB_URL=postgres://ana:${S}-dsn@db/x --env PLAIN=%ASSETS/Hidden%`;
const headers = `--header 'Authorization=Bearer ${S}-bearer' --header Cookie=id=${S}-cookie --header X-Plain=%ASSETS/Hidden%`;

test("a secret of every kind shows in no response, log, error, export, dry run or file", async () => {
  await using refusing = startKeyedServer({});
  await using guarded = await startGuardedServer();
  await using machine = await Machine.withHub();
  const logging = `--log-level debug --log-file ${join(machine.directory, "uip.log")}`;
  const hub = await machine.serve(logging);
  const { token } = await machine.data("hub token create test");
  const shown: string[] = [];
  const run = async (command: string, exitCode = 0) => {
    const ran = await machine.run(`${command} ${logging}`);
    shown.push(ran.stdout, ran.stderr);
    expect(ran.exitCode, ran.stdout).toBe(exitCode);
    return ran.envelope.Data;
  };

  await run(`or assets create Hidden ${S}-asset`);
  await run(`or assets create Login ana:${S}-credential --type Credential`);
  const upstream = `${refusing.url.replace("//", `//ana:${S}-userinfo@`)}?api_key=${S}-query`;
  const document = { openapi: "3.1.0", paths: { "/x": { get: { operationId: "x" } } } };
  const card = JSON.stringify({ name: "agent", url: refusing.url, skills: [] });
  const registrations = [
    `mcp create command --name local ${blurter} ${itsSecrets}`,
    `mcp create remote --name far --uri '${upstream}' ${headers}`,
    `mcp create swagger --name api --spec-file ${await machine.write("api.json", JSON.stringify(document))} --base-url '${refusing.url}?key=${S}-base' ${headers}`,
    `remote-a2a-agent create --name agent --agent-card-json '${card}' ${headers}`,
  ];
  for (const registration of registrations) {
    await run(`agenthub ${registration} --dry-run`);
    await run(`agenthub ${registration}`);
    await run(`agenthub ${registration}`, 1);
  }
  const { Key: processKey } = await run(`or processes create script ${blurter} ${itsSecrets}`);

  await run(`agenthub mcp create remote --name crm --uri ${guarded.url}`);
  const { AuthUrl, ConnectionId } = await run("is connections create uipath-uipath-mcp --mcp crm --no-wait");
  shown.push(await (await browse(AuthUrl)).text());
  await run("agenthub mcp call crm whoami");
  await run(
    `is connections create uipath-uipath-mcp --url ${guarded.url} --name given --client-id c --client-secret ${S}-client --no-wait`,
  );

  // Each of these fails in a way that quotes what it was sent.
  for (const slug of ["local", "far"]) {
    await run(`agenthub mcp refresh-tools ${slug} --wait`, 1);
    await run(`agenthub mcp call ${slug} any`, 1);
    await run(`agenthub mcp diff ${slug}`, 1);
  }
  await run("agenthub mcp call api x", 1);
  await run("or jobs start script --wait-for-completion", 1);
  await run(`agenthub mcp create swagger --name download --spec-url '${upstream}' ${headers}`, 1);
  await run(`agenthub remote-a2a-agent create --name fetched --agent-card-url '${upstream}' ${headers}`, 1);
  await run(
    `agenthub mcp create remote --body '{"name": "bad", "uri": "ftp://a:${S}@b", "useRelay": "${S}", "headers": "${S}"}'`,
    3,
  );
  await run(`agenthub mcp create remote --body '{"headers": {"Key": "${S}-broken" oops'`, 3);
  expect(shown.join()).toContain("--password=****");
  expect(refusing.received.some((sent) => sent.get("x-plain") === `${S}-asset`)).toBe(true);

  for (const slug of ["local", "far", "api"]) await run(`agenthub mcp update ${slug} --description new --dry-run`);
  const exported = await machine.write("export.json", JSON.stringify(await run("agenthub export")));
  await run(`agenthub apply --file ${exported} --dry-run`);
  await run("agenthub mcp install far --client cursor");
  await run("hub backup backup");

  const api = restClient(hub.url, token);
  const { Key: folderKey } = await run("or folders get Shared");
  const keys = [processKey, folderKey, ...(await run("or jobs list")).map(({ Key }: any) => Key)];
  const reads = Object.values(routeTable).flatMap((rows) =>
    Object.values<Route>(rows).filter(({ method }) => method === "GET"),
  );
  for (const route of reads) {
    for (const slug of route.path.includes("{slug}") ? ["local", "far", "api", "crm", "agent"] : [""]) {
      for (const key of route.path.includes("{key}") ? keys : [""]) {
        shown.push(
          (
            await api.send(route, {
              folderKey,
              params: { slug, key, name: "admin", id: ConnectionId, service: "orchestrator" },
            })
          ).text,
        );
      }
    }
  }
  await hub.stop();
  shown.push(await hub.stderr);

  for (const secret of [S, token, guarded.admitted[0]!.token]) {
    expect(shown.filter((text) => text.includes(secret))).toEqual([]);
    expect(filesHolding(machine.directory, secret)).toEqual([]);
  }
  expect(shown.filter((text) => text.includes(btoa(`ana:${S}-userinfo`)))).toEqual([]);
}, 120_000);
