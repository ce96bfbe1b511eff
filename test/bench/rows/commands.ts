import { join } from "node:path";
import { readLines } from "../../../src/mcp/lines.ts";
import { executable, Machine } from "../../support/uip.ts";
import { handshake } from "../client.ts";
import { machineWithServer, serveHub } from "../gateways.ts";
import { compare, elapsedMs, interleave, timeOf } from "../measure.ts";
import { commandOf, labelOf, node, skip } from "../peers.ts";

const emptyProgram = "empty Bun program";

export async function startUp() {
  await using machine = new Machine();
  const { empty, help, template } = await interleave(200, {
    empty: await timeOfEmptyProgram(machine),
    help: timeOfUip(machine, "--help", "USAGE"),
    template: timeOfUip(machine, "agenthub mcp template remote", "remote-mcp"),
  });
  return [
    compare("`uip --help`", "ms", help, [emptyProgram, empty], { atMost: 2.5 }),
    compare("`agenthub mcp template remote`", "ms", template, [emptyProgram, empty], { atMost: 2.5 }),
  ];
}

export async function list() {
  await using machine = await machineWithServer();
  await using served = await machineWithServer();
  await using hub = await serveHub(served);
  const uip = timeOfUip(machine, "agenthub mcp list", "everything");
  const alone = await interleave(100, { uip, empty: await timeOfEmptyProgram(machine) });

  const canRun = Bun.semver.satisfies(node.version, ">=24");
  if (!canRun) skip("mcporter", `it needs Node 24, and this is ${node.version}. Give one in BENCH_NODE.`);
  const { url, token } = hub.address;
  const mcpServers = { everything: { baseUrl: url, headers: { authorization: `Bearer ${token}` } } };
  const config = await machine.write("mcporter.json", JSON.stringify({ mcpServers, imports: [] }));
  const mcporter = timeOf([...commandOf("mcporter"), "--config", config, "list"], machine.env, "1 healthy");
  const beside = await interleave(15, { uip, mcporter: canRun ? mcporter : undefined });
  return [
    compare("`agenthub mcp list`, embedded hub", "ms", alone.uip, [emptyProgram, alone.empty], { atMost: 5 }),
    compare("", "ms", beside.uip, [`${labelOf("mcporter")} \`list\``, beside.mcporter], { atMost: 1 / 15 }),
  ];
}

export async function runCommand() {
  await using machine = await machineWithServer();
  const request = requester(machine.spawn("mcp serve"));
  await request("initialize", handshake);
  const findings = [];
  for (const [command, expected] of [
    ["agenthub mcp template remote", "remote-mcp"],
    ["agenthub mcp list", "everything"],
  ]) {
    const call = async () => {
      const result = await request("tools/call", { name: "run_command", arguments: { command } });
      if (result.isError || !result.content[0].text.includes(expected)) throw new Error(JSON.stringify(result));
    };
    const { tool, direct } = await interleave(100, {
      tool: () => elapsedMs(call),
      direct: timeOfUip(machine, command, expected),
    });
    findings.push(compare(`\`run_command\`: \`${command}\``, "ms", tool, ["run directly", direct], { atMost: 1.3 }));
  }
  return findings;
}

export function timeOfUip(machine: Machine, command: string, expected: string) {
  return timeOf([executable, ...command.split(" ")], machine.env, expected);
}

async function timeOfEmptyProgram(machine: Machine) {
  const outfile = join(machine.directory, "empty");
  await Bun.build({
    entrypoints: [await machine.write("empty.ts", "")],
    format: "esm",
    bytecode: true,
    compile: { outfile, autoloadDotenv: false, autoloadBunfig: false },
  });
  return timeOf([outfile], machine.env, "");
}

/** JSON-RPC with a child on stdio, one request at a time. */
function requester(child: ReturnType<Machine["spawn"]>) {
  let reply = Promise.withResolvers<any>();
  let id = 0;
  const line = (text: string) => reply.resolve(JSON.parse(text));
  void readLines(child.stdout, { maxBytes: () => Number.POSITIVE_INFINITY, line, oversized: line });
  void child.exited.then(() => reply.resolve({ error: "The server has ended." }));
  return async (method: string, params: object) => {
    reply = Promise.withResolvers();
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    child.stdin.flush();
    const message = await reply.promise;
    if (message.id !== id || !message.result) throw new Error(`${method} gave ${JSON.stringify(message)}`);
    return message.result;
  };
}
