import { expect, test } from "bun:test";
import fc from "fast-check";
import type { RunningProgram } from "../../src/children/program.ts";
import { Endpoint } from "../../src/mcp/downstream/endpoint.ts";
import type { ServerAccess } from "../../src/mcp/downstream/server-access.ts";
import { failureReply } from "../../src/mcp/failures.ts";
import { Json } from "../../src/mcp/json.ts";
import { openProgram } from "../../src/mcp/upstream/open.ts";
import { Supervisor } from "../../src/mcp/upstream/supervisor.ts";
import { chunked, chunkSizes } from "../support/chunks.ts";
import { plenty } from "../support/shares.ts";

const limits = { messageBytes: 10_000, nesting: 256, silenceMs: 20_000 };
const quiet = { debug() {}, info() {}, warn() {}, error() {} };

/** Waits for all the calls. Then it reports progress on each and answers it, in the given order, amid noise. */
function shufflingServer(order: number[], sizes: number[]): RunningProgram {
  let output!: ReadableStreamDefaultController<Uint8Array>;
  const ended = Promise.withResolvers<any>();
  const calls: any[] = [];
  const print = (messages: unknown[]) => {
    for (const chunk of chunked(messages.map((message) => `${JSON.stringify(message)}\n`).join(""), sizes)) {
      output.enqueue(chunk);
    }
  };
  const receive = (line: string) => {
    const { id, method, params } = JSON.parse(line);
    if (method === "initialize") print([{ id, result: { capabilities: {} } }]);
    if (method !== "tools/call" || calls.push({ id, ...params }) < order.length / 2) return;
    const begun = new Set();
    const steps = order.map((step) => {
      const { id, name, _meta } = calls[step >> 1];
      if (begun.has(id)) return { id, result: { name } };
      begun.add(id);
      return { method: "notifications/progress", params: { progressToken: _meta.progressToken, message: name } };
    });
    print(steps.flatMap((step) => ["noise", step]));
  };
  return {
    output: new ReadableStream({
      start(controller) {
        output = controller;
      },
    }),
    ended: ended.promise,
    write: (lines) => void String(lines).trim().split("\n").forEach(receive),
    async stop() {
      output.close();
      ended.resolve({ exitCode: 0, summary: "ended", stderr: "" });
    },
  };
}

/** Few enough to collide, and spelled in ways that a parser would not give back. */
const tokens = fc.constantFrom("0", '"0"', "1", "2", '"\\u0031"', "9007199254740993", "-1");
const callers = fc.record({ id: tokens, token: tokens, session: fc.option(fc.nat(2), { freq: 3 }) });
const scenes = fc.array(callers, { minLength: 1, maxLength: 12 }).chain((calls) => {
  const steps = [...Array(2 * calls.length).keys()];
  return fc.tuple(fc.constant(calls), fc.shuffledSubarray(steps, { minLength: steps.length }), chunkSizes);
});

test("under any chunking, interleaving and id collision, each caller gets exactly its own messages", async () => {
  await fc.assert(
    fc.asyncProperty(scenes, async ([calls, order, sizes]) => {
      const opening = { client: { capabilities: Json.empty }, isLegacy: true };
      const supervisor = new Supervisor({
        open: (owner) => openProgram(async () => shufflingServer(order, sizes), { ...opening, owner }),
        limits: () => limits,
        log: quiet,
      });
      const access: ServerAccess = {
        user: "ana",
        owner: "ana",
        limits,
        call: async (call, send) => send(call, await access.backend()),
        explain: (error: any) => failureReply(error),
        backend: async () => ({
          subscribers: supervisor.subscribers,
          spansUsers: false,
          describe: () => supervisor.use((upstream) => upstream.description),
          toolCache: () => supervisor.use((upstream) => upstream.tools),
          call: (call) => supervisor.use((upstream) => upstream.call(call)),
        }),
      };
      const endpoint = new Endpoint({
        prefix: "",
        maxSessions: () => 3,
        bytes: plenty(),
        idleMs: () => 1000,
        ended() {},
      });
      const post = (body: string, headers = {}) =>
        endpoint.handle(new Request("http://localhost/", { method: "POST", body, headers }), body, access);
      const open = async () => (await post('{"id":1,"method":"initialize"}')).headers.get("mcp-session-id");
      const sessions = [await open(), await open(), await open()];

      const exchanges = calls.map(async ({ id, token, session }, index) => {
        const name = `tool-${index}`;
        const modern =
          '"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},';
        const params = `{"name":"${name}","_meta":{${session === null ? modern : ""}"progressToken":${token}}}`;
        const headers =
          session === null
            ? { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": name }
            : { "mcp-session-id": sessions[session] };
        const response = await post(`{"id":${id},"method":"tools/call","params":${params}}`, headers);
        expect((await response.text()).match(/(?<=^data: ).*/gm)).toEqual([
          `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":${token},"message":"${name}"}}`,
          expect.stringContaining(`{"jsonrpc":"2.0","id":${id},"result":{"name":"${name}"`),
        ]);
      });
      await Promise.all(exchanges);
      expect([endpoint.unanswered, supervisor.calls]).toEqual([0, 0]);
      await supervisor.close();
    }),
    { seed: 4, numRuns: 150 },
  );
});
