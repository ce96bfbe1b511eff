import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { say, startAgent } from "../fixtures/a2a-agent.ts";
import { browse, startOAuthServer } from "../fixtures/oauth-server.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { startApi } from "../support/api.ts";
import { Machine } from "../support/uip.ts";
import { until } from "../support/until.ts";

const agents = "agenthub remote-a2a-agent";

function fetchWith(token: string): any {
  return (url, options: RequestInit = {}) => {
    const headers = new Headers(options.headers);
    headers.set("authorization", `Bearer ${token}`);
    return fetch(url, { ...options, headers, proxy: false });
  };
}

/** The SDK's client, which learns where to call from the card. */
function connect(a2aUrl: string, token: string, Transport: any = JsonRpcTransportFactory): Promise<any> {
  const options = { fetchImpl: fetchWith(token), legacyCompat: { enabled: true } };
  const factory = new ClientFactory({
    transports: [new Transport(options)],
    cardResolver: new DefaultAgentCardResolver(options),
  });
  return factory.createFromUrl(`${a2aUrl}/`);
}

const replyTo = async (client, text: string) =>
  (await client.sendMessage({ message: say(text) })).parts[0].content.value;

describe("on a serving hub", () => {
  let machine: Machine;
  let hub: Awaited<ReturnType<Machine["serve"]>>;
  let token: string;
  beforeAll(async () => {
    machine = await Machine.withHub();
    hub = await machine.serve();
    await machine.data("hub user create bob");
    await machine.data("hub user grant bob --role user");
    await machine.data("or assets create EchoKey open-sesame");
    ({ token } = await machine.data("hub token create laptop --user bob"));
  });
  // Whichever tests ran, and in whatever order, the hub has logged no fault.
  afterAll(async () => {
    await using _ = machine;
    await hub.stop();
    expect(await hub.stderr).not.toMatch(/\[error]|\bfault/i);
  });

  test.each([
    ["jsonrpc", JsonRpcTransportFactory],
    ["rest", RestTransportFactory],
  ])("calls and streams are relayed with the agent's headers: %s", async (name, Transport) => {
    using agent = await startAgent({ admits: (headers) => headers["x-api-key"] === "open-sesame" });
    const { a2aUrl } = await machine.data(
      `${agents} create --name ${name} --agent-card-url ${agent.url} --header X-Api-Key=%ASSETS/EchoKey%`,
    );
    const client = await connect(a2aUrl, token, Transport);
    expect(await replyTo(client, "héllo")).toBe("You said héllo");

    // The agent goes on only once its first event has arrived, so a relay that buffered would hang.
    const events: any[] = [];
    for await (const { payload } of client.sendMessageStream({ message: say("work") })) {
      events.push(payload);
      agent.finish();
    }
    expect(events.map(({ $case }) => $case)).toEqual(["task", "artifactUpdate", "statusUpdate"]);
    expect((await client.getTask({ id: events[0].value.id })).artifacts).toMatchObject([{ artifactId: "report" }]);

    const extended = await client.getAgentCard();
    expect(extended.description).toBe("Knows more");
    expect(JSON.stringify(extended)).not.toContain(agent.url);
    expect(agent.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
    expect((await fetch(a2aUrl, { method: "POST", proxy: false })).status).toBe(401);
  });

  test("a 0.3 card at the old path is found, and served in its own shape", async () => {
    using agent = await startAgent();
    const card = {
      ...{ name: "Old", description: "", version: "1", protocolVersion: "0.3.0", capabilities: {}, skills: [] },
      ...{ defaultInputModes: [], defaultOutputModes: [], signatures: [{ protected: "e30", signature: "AA" }] },
      url: `${agent.url.replace("127.0.0.1", "localhost")}/rpc`,
      additionalInterfaces: [{ url: "localhost:1", transport: "GRPC" }],
    };
    using site = startApi(({ target }) =>
      target === "/old/.well-known/agent.json" ? Response.json(card) : new Response(null, { status: 404 }),
    );
    const { a2aUrl, cachedAgentCard } = await machine.data(
      `${agents} create --name Old --agent-card-url ${site.url}/old`,
    );
    expect(cachedAgentCard).toEqual(card);
    const served = await (await fetchWith(token)(`${a2aUrl}/.well-known/agent.json`)).json();
    expect(served).toMatchObject({ url: a2aUrl, additionalInterfaces: [{ url: a2aUrl, transport: "JSONRPC" }] });
    expect(served).not.toHaveProperty("signatures");
    expect(await replyTo(await connect(a2aUrl, token), "hi")).toBe("You said hi");
    expect(site.requests).toHaveLength(2);
  });

  test("a card can be cached, a stream cannot, and a challenge is marked as the agent's", async () => {
    let reply: ResponseInit = {};
    using agent = startApi(() => new Response("data: {}\n\n", reply));
    const card = JSON.stringify({ name: "Headers", url: `${agent.url}/rpc` });
    const { a2aUrl } = await machine.data([
      ...agents.split(" "),
      "create",
      "--name",
      "Headers",
      "--agent-card-json",
      card,
    ]);
    const send = fetchWith(token);
    const cardUrl = `${a2aUrl}/.well-known/agent-card.json`;
    const { headers } = await send(cardUrl);
    expect(headers.get("cache-control")).toBe("private, max-age=60");
    expect((await send(cardUrl, { headers: { "if-none-match": `W/${headers.get("etag")}` } })).status).toBe(304);
    expect((await send(cardUrl, { headers: { "if-none-match": '"other"' } })).status).toBe(200);

    const relayed = async (status: number, headers: Record<string, string>) => {
      reply = { status, headers };
      const response = await send(a2aUrl, { method: "POST", body: "{}" });
      await response.text();
      return Object.fromEntries(response.headers);
    };
    expect(await relayed(200, { "content-type": "text/event-stream" })).toMatchObject({
      "cache-control": "no-cache",
      "x-accel-buffering": "no",
    });
    expect((await relayed(200, { "cache-control": "public, max-age=5, s-maxage=9" }))["cache-control"]).toBe(
      "private, max-age=5",
    );
    for (const [sent, shown] of [
      [
        `Bearer realm="${agent.url}", error="invalid_token", resource_metadata="${agent.url}/m", scope=chat`,
        'Bearer error="invalid_token", scope="chat", realm="agent headers", agent="headers"',
      ],
      ['Bearer realm="uip"', 'Bearer realm="agent headers", agent="headers"'],
      ['ApiKey realm="planner"', 'ApiKey realm="planner", agent="headers"'],
    ]) {
      expect((await relayed(401, { "www-authenticate": sent }))["www-authenticate"]).toBe(shown);
    }
  });

  test("a stream ends, at both ends, when its token is revoked", async () => {
    using agent = await startAgent();
    const { a2aUrl } = await machine.data(`${agents} create --name Slow --agent-card-url ${agent.url}`);
    const brief = await machine.data("hub token create brief --user bob");
    const stream = (await connect(a2aUrl, brief.token)).sendMessageStream({ message: say("work") });
    await stream.next();
    await machine.data("hub token revoke brief --user bob");
    expect(await stream.next().catch((error) => error)).toBeInstanceOf(Error);
    await until(() => agent.requests.every(({ isOpen }) => !isOpen));
  });

  test("the agent's credentials are lent for its operations only, and are not shown in its errors", async () => {
    let isAdmitting = true;
    using agent = await startAgent({ admits: () => isAdmitting });
    const { a2aUrl } = await machine.data(
      `${agents} create --name Wary --agent-card-url ${agent.url} --header X-Api-Key=open-sesame`,
    );
    const send = fetchWith(token);
    for (const path of ["/admin", "/rest/admin", "/rest/tasks/..%2f..%2fadmin", "/rest/tasks/..;/admin"]) {
      expect([path, (await send(a2aUrl + path)).status]).toEqual([path, 404]);
    }
    expect(agent.requests).toHaveLength(1);
    isAdmitting = false;
    const refused = await send(a2aUrl, { method: "POST", body: "{}" });
    expect([refused.status, await refused.json()]).toEqual([401, { error: "Not with ****" }]);
  });

  test("a connection signs in where the card says, and supplies the token", async () => {
    await using oauth = await startOAuthServer({ scopes: ["chat"] });
    const flows = { authorizationCode: { scopes: { chat: "Chat" } } };
    const oauth2MetadataUrl = `${oauth.issuer}/.well-known/openid-configuration`;
    using agent = await startAgent();
    const card = {
      name: "Guarded",
      url: `${agent.url}/rpc`,
      securitySchemes: { o: { type: "oauth2", flows, oauth2MetadataUrl } },
    };
    const { a2aUrl } = await machine.data([
      ...agents.split(" "),
      "create",
      "--name",
      "Guarded",
      "--agent-card-json",
      JSON.stringify(card),
    ]);
    await browse((await machine.data("is connections create --agent guarded --personal --no-wait")).AuthUrl);
    expect((await machine.data(`${agents}-user-connections list --agent guarded`)).items).toMatchObject([
      { status: "Active" },
    ]);

    const bearerOf = async (hubToken: string) => {
      await fetchWith(hubToken)(a2aUrl, { method: "POST", body: "{}" });
      return agent.requests.at(-1).headers.authorization?.replace("Bearer ", "");
    };
    const own = await bearerOf((await machine.data("hub token create mine")).token);
    expect(oauth.verify(own)).toMatchObject({ sub: "ada", scope: "chat", aud: `${agent.url}/rpc` });
    expect(await bearerOf(token)).toBeUndefined();
  });
});

describe.each(["a hub", "a UiPath tenant"])("the six commands on %s", (target) => {
  test("create, list, get, update, refresh-card and delete", async () => {
    using agent = await startAgent();
    await using tenant = new Tenant();
    await using machine = new Machine();
    const isHub = target === "a hub";
    await machine.data(isHub ? "login --local" : tenant.login);
    machine.env.UIPATH_FOLDER_PATH = "Shared";

    const create = `${agents} create --name 'Trip Planner' --description Plans --agent-card-url ${agent.url} --header X-Api-Key=s3cret --header X-Team=a`;
    const headers = isHub ? '{"X-Api-Key":"****","X-Team":"a"}' : "X-Api-Key:****\nX-Team:a";
    expect((await machine.data(`${create} --dry-run`)).plan).toMatchObject({
      ops: [{ verb: "POST", target: "/api/remote-a2a-agents" }],
      resolved: { slug: "trip-planner", headers },
    });
    const { envelope } = await machine.run(create);
    expect(envelope).toMatchObject({ Code: "AgentHubRemoteA2aAgentCreate", Data: { headers, isActive: true } });
    expect(envelope.Data.a2aUrl).toMatch(/\/agenthub_\/a2a\/remote\/[\w-]{36}\/trip-planner$/);
    if (!isHub) expect(tenant.writes[0].body.headers).toBe("X-Api-Key:s3cret\nX-Team:a");
    expect(await machine.data(`${agents} list --name trip`)).toMatchObject({
      value: [{ slug: "trip-planner" }],
      count: 1,
    });
    expect((await machine.run(`${agents} get 'Trip Planner'`)).envelope.ErrorCode).toBe("not_found");

    const update = `${agents} update trip-planner`;
    expect(await machine.data(`${update} --is-active false`)).toMatchObject({
      isActive: false,
      description: "Plans",
      headers,
    });
    expect((await machine.run(`${update} --header X-Team=b`)).envelope.ErrorCode).toBe("confirmation_required");
    const moved = await machine.run(`${update} --agent-card-url http://127.0.0.1:1`);
    expect([moved.exitCode, moved.envelope.Message]).toEqual([3, expect.stringContaining("X-Api-Key")]);
    const replaced = await machine.data(`${update} --body '{"name": "Planner"}'`);
    expect([replaced.name, replaced.description, replaced.headers]).toEqual(["Planner", "", headers]);

    agent.card.version = "2.0.0";
    const refreshed = await machine.data(`${agents} refresh-card trip-planner`);
    if (isHub)
      expect([refreshed.cachedAgentCard.version, agent.requests.at(-1).headers["x-api-key"]]).toEqual([
        "2.0.0",
        "s3cret",
      ]);
    else expect(tenant.writes.at(-1).path).toBe("/agenthub_/api/remote-a2a-agents/trip-planner/refresh-card");
    expect(await machine.data(`${agents} delete trip-planner --yes`)).toEqual({ slug: "trip-planner", deleted: true });
    expect((await machine.data(`${agents} list`)).value).toEqual([]);
  });
});

test("the schema is printed with no login", async () => {
  await using machine = new Machine();
  const { envelope } = await machine.run(`${agents} create --print-schema`);
  expect(envelope).toMatchObject({ Code: "AgentHubRemoteA2aAgentSchema", Data: { required: ["name"] } });
});

test("a dry run masks a secret in the URL of a card that is given whole", async () => {
  await using machine = await Machine.withHub();
  const { plan } = await machine.data(
    `${agents} create --name Echo --agent-card-json '{"url":"http://127.0.0.1:1/?key=hush"}' --dry-run`,
  );
  expect(plan.resolved.agentCardJson).toBe('{"url":"http://127.0.0.1:1/?key=****"}');
});
