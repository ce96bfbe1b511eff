import { startChangingServer } from "../fixtures/changing-server.ts";
import { RawClient } from "./gateway.ts";
import { restClient } from "./rest.ts";
import { routeTable as routes } from "./routes.ts";
import { until } from "./until.ts";

/** Sets up people, servers and rules in Shared on a serving hub, through its REST API. Use it with `await using`. */
export async function teamAt(url: string, adminToken: string) {
  const admin = restClient(url, adminToken);
  const folderKey: string = (await admin.data(routes.folders.list)).value[0].Key;
  const send = (route, input = {}) => admin.data(route, { folderKey, ...input });
  const upstreams = new AsyncDisposableStack();
  let made = 0;

  async function register(uri: string) {
    const { slug, mcpUrl } = await send(routes.serverCreation.remote, { body: { name: `governed-${++made}`, uri } });
    const rule = async (body: object): Promise<string> =>
      (await send(routes.rules.create, { params: { slug }, body })).id;
    return {
      slug: slug as string,
      url: mcpUrl as string,
      rule,
      as: (token: string) => RawClient.modern(mcpUrl, token),
    };
  }

  return {
    folderKey,
    send,
    register,
    async member(name: string, role: string): Promise<string> {
      await send(routes.users.create, { body: { name } });
      await send(routes.users.grant, { params: { name, role } });
      return (await send(routes.tokens.create, { body: { name, user: name } })).token;
    },
    /** A server with the read-only tool `read`, and `write` and `delete_file`. `ran` names each call that reached it. */
    async server() {
      const ran: string[] = [];
      const tool = (name: string, readOnlyHint = false) => ({
        name,
        annotations: { readOnlyHint },
        reply: () => void ran.push(name),
      });
      const upstream = upstreams.use(startChangingServer([tool("read", true), tool("write"), tool("delete_file")]));
      return { ...(await register(upstream.url)), ran, tool, tools: upstream.tools };
    },
    /** Waits until that many calls of a server are held. */
    held: (slug: string, count = 1): Promise<any[]> =>
      until(async () => {
        const held = (await send(routes.approvals.list)).filter(({ server }) => server === slug);
        return held.length === count && held;
      }),
    answer: (id: string, answer = "approved") => send(routes.approvals.answer, { params: { id }, body: { answer } }),
    [Symbol.asyncDispose]: () => upstreams.disposeAsync(),
  };
}

export const resultOf = async (client: RawClient, name: string, args: object = {}, rest: object = {}) =>
  (await client.request("tools/call", { name, arguments: args, ...rest })).result;

/** What a rule did to a call, or "ran". */
export const fateOf = (result: any): string =>
  result._meta?.["uip/refusal"]?.verdict ?? (result.isError ? "failed" : "ran");

export const attempt = async (...call: Parameters<typeof resultOf>) => fateOf(await resultOf(...call));

export const listedBy = async (client: RawClient): Promise<string[]> =>
  (await client.request("tools/list")).result.tools.map(({ name }) => name);
