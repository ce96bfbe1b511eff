import { expect, test } from "bun:test";
import { startCluster } from "../../support/cluster.ts";
import { RawClient } from "../../support/gateway.ts";
import { withPostgres } from "../../support/hubs.ts";
import { restClient } from "../../support/rest.ts";
import { routeTable as routes } from "../../support/routes.ts";
import { attempt, listedBy, resultOf, teamAt } from "../../support/team.ts";

withPostgres("a team on two replicas", (postgres) => {
  test("has a reader, a limited agent, deletes that need approval, and results that are redacted", async () => {
    await using cluster = await startCluster(await postgres().createDatabase(), 2);
    await using team = await teamAt(cluster.url, cluster.token);
    const server = await team.server();
    const text = `Jo is jo@example.com, with the key ghp_${"a1B2".repeat(9)}.`;
    const reply = () => ({ content: [{ type: "text", text }], structuredContent: { text } });
    server.tools.push({ ...server.tool("customer", true), reply });
    // The balancer sends each request to the other replica.
    const member = async (name: string, role: string) => RawClient.modern(server.url, await team.member(name, role));
    const [rita, agent, ben] = [
      await member("rita", "reader"),
      await member("agent", "user"),
      await member("ben", "user"),
    ];
    const eve = restClient(cluster.url, await team.member("eve", "editor"));
    await cluster.admin.data(`agenthub mcp refresh-tools ${server.slug}`);
    const limit = await server.rule({ tool: "write", action: "limit", rate: "5/h", user: "agent" });
    const approve = await server.rule({ tool: "delete_*", action: "approve" });
    for (const validator of ["pii-detection", "secrets"]) {
      await cluster.admin.data(
        `agenthub mcp-guardrails create --mcp ${server.slug} --validator ${validator} --action redact`,
      );
    }

    await cluster.catchUp();
    expect(await listedBy(rita)).toEqual(["read", "customer"]);
    expect([await attempt(rita, "read"), await attempt(rita, "write")]).toEqual(["ran", "denied"]);

    const loop = async (client: RawClient) => {
      const fates: string[] = [];
      while (fates.length < 12) fates.push(await attempt(client, "write"));
      return fates;
    };
    expect(await Promise.all([loop(agent), loop(ben)])).toEqual([
      [...Array(5).fill("ran"), ...Array(7).fill("limited")],
      Array(12).fill("ran"),
    ]);

    for (const [answer, fate] of Object.entries({ approved: "ran", denied: "denied" })) {
      const deletion = attempt(ben, "delete_file", { path: "report.txt" });
      const [{ id }] = await team.held(server.slug);
      await eve.data(routes.approvals.answer, { params: { id }, body: { answer } });
      expect(await deletion).toBe(fate);
    }
    expect(server.ran.sort()).toEqual(["delete_file", "read", ...Array(17).fill("write")]);

    const redacted = "Jo is [REDACTED:Email], with the key [REDACTED:Secret].";
    for (const client of [rita, ben]) {
      expect(await resultOf(client, "customer")).toMatchObject({
        content: [{ text: redacted }],
        structuredContent: { text: redacted },
      });
    }

    const { items } = await cluster.admin.until("hub calls list", ({ items }) => items.length === 30);
    const verdicts = items.flatMap(({ user, verdicts = [] }) =>
      verdicts.map(({ rule, verdict }) => `${user} ${rule} ${verdict}`),
    );
    expect(new Set(verdicts)).toEqual(
      new Set([
        "rita reader denied",
        `agent ${limit} limited`,
        `ben ${approve} approved`,
        `ben ${approve} denied`,
        ...["rita", "ben"].flatMap((user) => [`${user} pii-detection redacted`, `${user} secrets redacted`]),
      ]),
    );
    const answers = await cluster.admin.data("hub audit list --action approval --user eve");
    expect(answers.items).toHaveLength(2);
  });
});
