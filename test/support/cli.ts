import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { executable, type Machine } from "./uip.ts";

/** Runs the command-line core over the test tree. */
export const testCli = [process.execPath, join(import.meta.dir, "../fixtures/cli.ts")];

/** The MCP SDK's own client, talking to `mcp serve`. Use it with `await using`. */
export async function connectAgent(machine: Machine, argv = [executable, "mcp", "serve"]) {
  const [command, ...args] = argv;
  const transport = new StdioClientTransport({ command: command!, args, env: machine.env, cwd: machine.directory });
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(transport);
  return {
    client,
    async run(command: unknown, signal?: AbortSignal) {
      const result: any = await client.callTool({ name: "run_command", arguments: { command } }, undefined, { signal });
      const text: string = result.content[0].text;
      return {
        isError: result.isError,
        text,
        get envelope() {
          return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("\n}") + 2));
        },
      };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}

/** Starts a program on a pseudo-terminal. Use it with `await using`. */
export function onTerminal(argv: string[], env: Record<string, string>, cols = 80) {
  let shown = "";
  let changed = () => {};
  const child = Bun.spawn(argv, {
    env: { TERM: "xterm", ...env },
    terminal: {
      cols,
      data(_terminal, data) {
        shown += Buffer.from(data);
        changed();
      },
    },
  });
  return {
    child,
    type: (keys: string) => child.terminal!.write(keys),
    /** All that was shown, once it includes this. */
    async shows(text: string) {
      const deadline = Date.now() + 20_000;
      while (!shown.includes(text)) {
        if (Date.now() > deadline) throw new Error(`Never showed ${text}:\n${JSON.stringify(shown)}`);
        await Promise.race([new Promise<void>((resolve) => (changed = resolve)), Bun.sleep(500)]);
      }
      return shown;
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.exited;
      child.terminal!.close();
    },
  };
}
