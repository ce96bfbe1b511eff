import { expect, test } from "bun:test";
import { agentRoutes } from "../../src/api/routes/agents.ts";
import { handleLocal } from "../../src/hub/http/app.ts";
import { startApi } from "../support/api.ts";
import { onEachDatabase, Site } from "../support/hubs.ts";
import { addMember, failureOf } from "../support/members.ts";

const params = { slug: "echo" };
const headers = { "X-Api-Key": "s3cret" };
const cardFor = (url: string) => ({ name: "Echo", url });

async function openOn(site: Site) {
  const opened = await site.open();
  const { hub, send, shared: folderKey } = opened;
  return {
    ...opened,
    create: (body, sender = send) => sender(agentRoutes.create, { folderKey, body: { name: "Echo", ...body } }),
    update: (body, ifMatch?: string) => send(agentRoutes.update, { folderKey, params, body, ifMatch }),
    refresh: () => send(agentRoutes.refreshCard, { folderKey, params }),
    call: (query = "") =>
      handleLocal(
        hub,
        new Request(`http://localhost/local/default/agenthub_/a2a/remote/${folderKey}/echo${query}`, {
          method: "POST",
          body: "{}",
        }),
      ),
    member: (name: string, role: string) => addMember(opened, name, role),
  };
}

onEachDatabase((newSite) => {
  test("credentials for a new URL do not go to the old card's endpoint", async () => {
    using old = startApi(() => Response.json(cardFor(old.url)));
    using next = startApi(() => Response.json(cardFor(next.url)));
    await using site = await newSite();
    const { create, update, refresh, call } = await openOn(site);
    const { etag } = await create({ agentCardUrl: old.url, headers });
    expect((await failureOf(update({ agentCardUrl: next.url }))).message).toContain("X-Api-Key");
    const moved = await update({ agentCardUrl: next.url, headers: { "X-Api-Key": "other" } }, etag);
    expect([moved.warnings.length, next.requests]).toEqual([1, []]);
    expect((await failureOf(update({ name: "Late" }, etag))).code).toBe("stale");

    await (await call()).text();
    await refresh();
    await (await call()).text();
    const keysAt = ({ requests }) => requests.map((request) => request.headers.get("x-api-key"));
    expect([keysAt(old), keysAt(next)]).toEqual([
      ["s3cret", null],
      ["other", "other"],
    ]);
  });
});

test("a card given as JSON keeps its secrets, and cannot lead them elsewhere", async () => {
  using agent = startApi();
  await using site = new Site();
  const { create, update, refresh, call } = await openOn(site);
  const created = await create({ agentCardJson: cardFor(`${agent.url}/rpc?key=hush`), headers });
  expect(created.cachedAgentCard.url).toBe(`${agent.url}/rpc?key=****`);
  expect((await update({ agentCardJson: created.cachedAgentCard })).etag).toBe(created.etag);
  await (await call("?key=mine&A2A-Version=0.3")).text();
  expect(agent.requests[0].target).toBe("/rpc?key=hush&A2A-Version=0.3");

  expect((await failureOf(update({ agentCardJson: cardFor("http://127.0.0.1:1") }))).message).toContain("X-Api-Key");
  expect((await failureOf(update({ agentCardJson: { name: "Echo" } }))).message).toContain("names no http URL");
  expect((await failureOf(refresh())).code).toBe("invalid_argument");
  await update({ isActive: false });
  expect((await call()).status).toBe(409);
});

test("a card that cannot be fetched stores nothing, and a failed refresh keeps the old one", async () => {
  let status = 401;
  using agent = startApi(() => Response.json(cardFor(agent.url), { status }));
  await using site = new Site();
  const { create, refresh, call, send, shared: folderKey } = await openOn(site);
  expect((await failureOf(create({ agentCardUrl: agent.url }))).details.reason).toBe("SignInRequired");
  expect((await send(agentRoutes.list, { folderKey })).value).toEqual([]);
  status = 200;
  await create({ agentCardUrl: agent.url });
  status = 500;
  expect((await failureOf(refresh())).code).toBe("upstream_failed");
  status = 200;
  expect(await (await call()).json()).toEqual(cardFor(agent.url));
});

test("a user sees nothing of where the agent is, and an editor cannot point at a private address", async () => {
  using agent = startApi(() => Response.json(cardFor(agent.url)));
  await using site = new Site();
  const { create, member, shared: folderKey } = await openOn(site);
  const [bob, eve] = [await member("bob", "user"), await member("eve", "editor")];
  for (const body of [{ agentCardUrl: agent.url }, { agentCardJson: cardFor(agent.url) }]) {
    expect((await failureOf(create(body, eve))).code).toBe("permission_denied");
  }
  expect(agent.requests).toEqual([]);
  await create({ agentCardUrl: agent.url, headers });
  const seen = await bob(agentRoutes.get, { folderKey, params });
  expect(seen.cachedAgentCard.url).toBe(seen.a2aUrl);
  for (const hidden of [agent.url, "X-Api-Key"]) expect(JSON.stringify(seen)).not.toContain(hidden);
});
