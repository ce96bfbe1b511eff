import { afterAll, beforeAll, expect, test } from "bun:test";
import { startCluster } from "../support/cluster.ts";
import { fixture, messagesOf, RawClient, said } from "../support/gateway.ts";
import { withPostgres } from "../support/hubs.ts";
import { until } from "../support/until.ts";

const each = [0, 1, 2];
const secret = "a-secret-of-some-length";

withPostgres("a child has one home among three replicas", (postgres) => {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  let other: string;
  const at = (index: number, url: string) => url.replace(cluster.url, cluster.replica(index).url);
  const modern = (index: number, url: string, token = cluster.token) => RawClient.modern(at(index, url), token);
  const legacy = (index: number, url: string) => RawClient.legacy(at(index, url), cluster.token);
  const register = async (name: string, flags = ""): Promise<string> => {
    const program = `--command '${process.execPath}' --arg '${fixture("adaptive")}' --env API_TOKEN=${secret}`;
    const { mcpUrl } = await cluster.admin.data(`agenthub mcp create command --name ${name} ${program} ${flags}`);
    return mcpUrl;
  };

  beforeAll(async () => {
    cluster = await startCluster(await postgres().createDatabase(), 3);
    await cluster.admin.data("hub user create other");
    await cluster.admin.data("hub user grant other --role user");
    other = (await cluster.admin.data("hub token create other --user other")).token;
  });
  afterAll(() => cluster[Symbol.asyncDispose]());

  test("a user's calls and sessions reach one child, which knows their tasks, and each call is logged once", async () => {
    const url = await register("own");
    const first = await Promise.all(each.map((index) => modern(index, url).call("about")));
    expect(first.map(({ calls }) => calls).sort()).toEqual([1, 2, 3]);
    const sessions = await Promise.all(each.map((index) => legacy(index, url)));
    for (const session of sessions) expect((await session.call("about")).pid).toBe(first[0].pid);
    expect((await modern(1, url, other).call("about")).pid).not.toBe(first[0].pid);
    expect((await cluster.admin.data("hub status")).children).toBe(2);

    const { taskId } = (await sessions[0]!.request("tools/call", { name: "about", task: {} })).result.task;
    for (const session of sessions)
      expect((await session.request("tasks/get", { taskId })).result.status).toBe("working");
    await sessions[1]!.call("finish", { taskId });
    expect(said(await sessions[2]!.request("tasks/result", { taskId }))).toBe(42);

    const logged = async () => (await cluster.admin.data("hub calls list --server own")).count;
    await until(async () => (await logged()) >= 9);
    expect(await logged()).toBe(9);
  });

  test("progress, cancellation, sampling, updates and failures cross to the home, and secrets do not come back", async () => {
    const url = await register("far");
    const { pid } = await modern(0, url).call("about");
    const client = await RawClient.legacy(at(1, url), cluster.token, { sampling: { tools: {} } });
    expect(await client.call("secret")).toBe("****");

    const hang = { name: "hang", _meta: { progressToken: "mine" } };
    const progress = await messagesOf(await client.send("tools/call", hang, { id: "slow" })).next();
    expect(progress.value.params.progressToken).toBe("mine");
    expect((await cluster.admin.data("hub status")).callsInFlight).toBe(1);
    await client.post({ method: "notifications/cancelled", params: { requestId: "slow" } });
    await until(async () => (await client.call("about")).calls > 100);

    const messages = messagesOf(await client.send("tools/call", { name: "sample" }));
    const { id } = (await messages.next()).value;
    await client.post({ id, result: { model: "m", role: "assistant", content: { type: "text", text: "" } } });
    expect(said((await messages.next()).value).model).toBe("m");

    const { heard } = await client.listen();
    await client.request("resources/subscribe", { uri: "note://a" });
    await modern(2, url).call("touch");
    await until(() => heard.some(({ params }) => params?.uri === "note://a"));

    expect((await client.call("crash")).message).toContain("code 3");
    expect((await client.call("about")).pid).not.toBe(pid);
  });

  test("a child that cannot start is paced by its home, and a diff through another replica does not wait", async () => {
    const program = `--command '${process.execPath}' --arg=-e --arg 'process.exit(7)'`;
    const { mcpUrl } = await cluster.admin.data(`agenthub mcp create command --name broken ${program}`);
    const failure = async (index: number) => (await modern(index, mcpUrl).call("any")).message;
    expect(await failure(1)).toContain("code 7");
    await until(async () => /^After \d failures in a row, the next attempt can be made in 2 s/.test(await failure(2)));
    const diff = JSON.stringify(await cluster.admin.run("agenthub mcp diff broken"));
    expect(diff).toContain("code 7");
    expect(diff).not.toContain("in a row");
  });

  test("a shared server is one child, and another replica takes over from one that stops or dies", async () => {
    const url = await register("common", "--isolation shared");
    const { pid } = await modern(0, url).call("about");
    expect((await modern(1, url, other).call("about")).pid).toBe(pid);
    const session = await legacy(2, url);
    const { heard } = await session.listen();
    await session.request("resources/subscribe", { uri: "note://a" });

    // The home finishes this call before it stops, and takes no new one.
    const slow = await session.send("tools/call", { name: "hang", _meta: { progressToken: 1 } }, { id: "slow" });
    const stopped = cluster.replica(0).stop();
    await until(async () => (await modern(1, url).call("about")).pid !== pid);
    const second = await session.call("about");
    expect(second).toMatchObject({ pid: (await modern(1, url, other).call("about")).pid });
    expect(() => process.kill(pid, 0)).not.toThrow();
    await session.post({ method: "notifications/cancelled", params: { requestId: "slow" } });
    await Promise.all([stopped, slow.text()]);

    const cutOff = await session.send("tools/call", { name: "hang", _meta: { progressToken: 1 } });
    await cluster.replica(1).stop("SIGKILL");
    expect((await Array.fromAsync(messagesOf(cutOff))).at(-1).error.message).toContain("went away before it answered");
    expect(await session.call("touch")).toMatchObject({ calls: 1 });
    await until(() => heard.some(({ params }) => params?.uri === "note://a"));
  });
});
