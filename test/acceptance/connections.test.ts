import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { browse } from "../fixtures/oauth-server.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { signIn } from "../support/sign-in.ts";
import { Machine } from "../support/uip.ts";

const whoami = async (machine: Machine) => (await machine.data("agenthub mcp call crm whoami")).content[0].text;

async function teammate(admin: Machine, hubUrl: string, name: string) {
  await admin.data(`hub user create ${name}`);
  await admin.data(`hub user grant ${name} --role user`);
  const { token } = await admin.data(`hub token create laptop --user ${name}`);
  const machine = new Machine();
  await machine.data(`login --authority ${hubUrl} --token ${token}`);
  machine.env.UIPATH_FOLDER_PATH = "Shared";
  return machine;
}

test("with no hub serving: sign in, call, and renew from many processes at once", async () => {
  await using guarded = await startGuardedServer();
  await using machine = await Machine.withHub();
  const { oauth } = guarded;
  await machine.data(
    `agenthub mcp create remote --name crm --uri ${guarded.url} --header Authorization=%ASSETS/Gone% --header X-Team=sales`,
  );
  const { id, envelope, query } = await signIn(machine, "create uipath-uipath-mcp --mcp crm");
  expect(envelope).toMatchObject({ Code: "ConnectionCreated", Data: { State: "Enabled" } });
  expect(Object.fromEntries(query)).toMatchObject({ resource: guarded.url, code_challenge_method: "S256" });
  expect((await machine.data("agenthub mcp get crm")).connectionId).toBe(id);
  expect(await whoami(machine)).toBe("ada");
  expect(guarded.admitted[0].headers.get("x-team")).toBe("sales");
  expect(oauth.grants).toEqual(["authorization_code"]);

  // A second use of a refresh token would revoke the whole grant.
  oauth.revokeAccessTokens();
  expect(await Promise.all(Array.from({ length: 12 }, () => whoami(machine)))).toEqual(Array(12).fill("ada"));
  expect(oauth.grants).toEqual(["authorization_code", "refresh_token"]);
  expect(await machine.data("is connections ping crm")).toMatchObject({ ConnectionId: id, Status: "Enabled" });

  await oauth.revokeGrants();
  const broken = await machine.run("agenthub mcp call crm whoami");
  expect(broken.envelope).toMatchObject({ Reason: "SignInRequired", NextCommand: `uip is connections sign-in ${id}` });
  expect((await machine.run(`is connections ping ${id}`)).envelope).toMatchObject({
    Result: "Failure",
    Data: { Status: "Expired" },
  });
  oauth.settings.account = "grace";
  await signIn(machine, `sign-in ${id}`);
  expect(await whoami(machine)).toBe("grace");

  const listed = await machine.run("is connections list");
  expect(listed.envelope.Data).toMatchObject([
    { Id: id, Name: "crm", State: "Enabled", Url: guarded.url, Personal: "No" },
  ]);
  const files = readdirSync(machine.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const everything = listed.stdout + files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1"));
  for (const { token } of guarded.admitted) expect(everything).not.toContain(token);

  expect((await machine.run("is connections delete crm --yes")).envelope.Message).toBe(
    "'crm' is the default connection of crm.",
  );
  await machine.data("agenthub mcp update crm --clear-connection");
  expect(await machine.data("is connections delete crm --yes")).toMatchObject({ ConnectionId: id, Deleted: true });
}, 60_000);

test("on a serving hub: a user's own connection is theirs alone, and never falls back", async () => {
  await using guarded = await startGuardedServer();
  await using admin = await Machine.withHub();
  const hub = await admin.serve();
  await admin.data(`agenthub mcp create remote --name crm --uri ${guarded.url} --isolation shared`);
  guarded.oauth.settings.account = "team";
  const shared = await signIn(admin, "create --mcp crm");
  expect(shared.query.get("redirect_uri")).toBe(`${hub.url}/oauth/callback`);
  expect(shared.page).toContain("Signed in.");

  await using bob = await teammate(admin, hub.url, "bob");
  expect(await whoami(bob)).toBe("team");
  guarded.oauth.settings.account = "bob";
  const own = await signIn(bob, "create --mcp crm --personal");
  expect([await whoami(bob), await whoami(admin)]).toEqual(["bob", "team"]);
  const sessionsOf = (account: string) =>
    new Set(guarded.admitted.flatMap((one) => (one.account === account && one.session ? [one.session] : [])));
  expect([sessionsOf("bob").size, sessionsOf("bob").isDisjointFrom(sessionsOf("team"))]).toEqual([1, true]);

  const [row, ...others] = await bob.data("is connections list");
  expect([row.Id, row.Url, others]).toEqual([own.id, undefined, []]);
  const userConnections = "agenthub mcp-user-connections";
  expect((await admin.data(`${userConnections} list --mcp crm`)).items).toMatchObject([
    { userName: "bob", connectionId: own.id, status: "Active" },
  ]);
  expect((await admin.run(`${userConnections} set --mcp crm --me --connection-id ${own.id}`)).exitCode).toBe(2);
  const moved = await admin.run("agenthub mcp update crm --uri http://localhost:1/mcp --clear-connection --dry-run");
  expect(moved.envelope.Message).toContain("users' own connections");

  await bob.data(`is connections delete ${own.id} --yes`);
  const orphaned = await bob.run("agenthub mcp call crm whoami");
  expect(orphaned.envelope.Message).toBe("Your own connection for 'crm' has been deleted.");
  expect(orphaned.envelope.NextCommand).toMatch(/^uip is connections create .* --mcp crm .*--personal$/);
  expect((await bob.data(`${userConnections} list --mcp crm`)).items).toMatchObject([{ status: "RequiresAuth" }]);
  expect(await bob.data(`${userConnections} delete --mcp crm --me --yes`)).toMatchObject({
    slug: "crm",
    cleared: true,
  });
  expect(await whoami(bob)).toBe("team");

  const given = await admin.data(`${userConnections} set --mcp crm --user-email bob --connection-name CRM`);
  expect(given).toMatchObject({ userId: (await bob.data("user")).UserId, connectionId: shared.id, userName: "bob" });
}, 60_000);

test("a sign-in that is declined says so, and --no-wait leaves the next one to the hub", async () => {
  await using guarded = await startGuardedServer();
  await using machine = await Machine.withHub();
  await machine.serve();
  guarded.oauth.settings.account = undefined;
  const declined = await signIn(machine, `create uipath-uipath-mcp --url ${guarded.url} --name work`);
  expect(declined.envelope).toMatchObject({ Result: "Failure", Message: "The sign-in was refused: access_denied." });

  guarded.oauth.settings.account = "ada";
  const pending = await machine.data(`${declined.envelope.NextCommand.replace("uip ", "")} --no-wait`);
  expect(pending.Status).toBe("AuthorizationPending");
  await browse(pending.AuthUrl);
  await machine.data(
    `agenthub mcp create remote --name crm --uri ${guarded.url} --connection-id ${pending.ConnectionId}`,
  );
  expect(await whoami(machine)).toBe("ada");
});

test.each([
  ["", "One of --url, --mcp, --agent is required."],
  ["--url http://127.0.0.1:1 --mcp crm", "--url cannot be combined with --mcp."],
  ["uipath-uipath-mcp --agent crm", "--agent cannot be combined with uipath-uipath-mcp."],
  ["--url 127.0.0.1", "--url: must be an http or https URL."],
  ["--url http://127.0.0.1:1 --client-secret s3cret", "--client-id: is required with a client secret."],
])("is connections create %s is refused", async (flags, message) => {
  await using machine = await Machine.withHub();
  const { exitCode, envelope } = await machine.run(`is connections create ${flags}`);
  expect([exitCode, envelope.Message]).toEqual([3, message]);
});

test("on a UiPath tenant: connections are listed and given to users, but not made", async () => {
  await using tenant = new Tenant();
  await using machine = new Machine();
  await machine.data(tenant.login);
  machine.env.UIPATH_FOLDER_PATH = "Shared";
  const [id, userId] = [crypto.randomUUID(), crypto.randomUUID()];
  const connection = { id, name: "CRM", state: "Enabled", connector: { key: "uipath-uipath-mcp" } };
  tenant.intercept = ({ path }) =>
    path.startsWith("/connections_/") ? Response.json({ value: [connection] }) : undefined;
  expect(await machine.data("is connections list")).toMatchObject([{ Id: id, ConnectorKey: "uipath-uipath-mcp" }]);
  expect((await machine.run("is connections create --mcp crm")).envelope.ErrorCode).toBe("not_supported");

  await machine.data("agenthub mcp create remote --name crm --uri http://127.0.0.1:1/mcp");
  const group = "agenthub mcp-user-connections";
  await machine.data(`${group} set --mcp crm --user-id ${userId} --user-name ada@acme.test --connection-name crm`);
  expect(tenant.writes.at(-1)).toMatchObject({
    method: "PUT",
    path: `/agenthub_/api/servers/crm/user-connections/${userId}`,
    body: { connectionId: id, userName: "ada@acme.test" },
  });
  expect(await machine.data(`${group} delete --mcp crm --user-email ada@acme.test --yes`)).toEqual({
    slug: "crm",
    userId,
    cleared: true,
  });
});

test("a machine signs in with client credentials, and gets a new token when the server refuses the old", async () => {
  const client = { client_id: "robot", client_secret: "hush", redirect_uris: [], response_types: [] };
  await using guarded = await startGuardedServer({ clients: [{ ...client, grant_types: ["client_credentials"] }] });
  await using machine = await Machine.withHub();
  await machine.data(`agenthub mcp create remote --name crm --uri ${guarded.url}`);
  const create = "is connections create --mcp crm --grant client-credentials --client-id robot";
  expect((await machine.run(create)).envelope.Message).toContain("--client-secret: is required");
  expect(await machine.data(`${create} --client-secret -`, { stdin: "hush" })).toMatchObject({ State: "Enabled" });
  expect(await whoami(machine)).toBe("robot");
  guarded.oauth.revokeAccessTokens();
  expect(await whoami(machine)).toBe("robot");
  expect(await machine.data("is connections sign-in crm")).toMatchObject({ State: "Enabled" });
  expect(guarded.oauth.grants).toEqual(Array(3).fill("client_credentials"));
});

test("a server that quotes its OAuth token gives it to no caller, before or after a renewal", async () => {
  await using guarded = await startGuardedServer({}, { quotesToken: true });
  await using machine = await Machine.withHub();
  await machine.serve();
  await machine.data(`agenthub mcp create remote --name crm --uri ${guarded.url}`);
  await signIn(machine, "create uipath-uipath-mcp --mcp crm");
  expect((await machine.data("agenthub mcp call crm whoami"))._meta.token).toBe("****");
  guarded.oauth.revokeAccessTokens();
  expect((await machine.data("agenthub mcp call crm whoami"))._meta.token).toBe("****");
  expect(new Set(guarded.admitted.map(({ token }) => token)).size).toBe(2);
});
