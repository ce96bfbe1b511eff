import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { quote } from "shlex";

export interface Build {
  /** What starts the executable from here. */
  command: [string, ...string[]];
  /** Its path, as it would write it. */
  path: string;
  /** With a UIP_HOME that does not exist yet. */
  env: Record<string, string>;
}

const patienceMs = 300_000;

/**
 * As an agent, through `mcp serve`: creates a hub, registers a server and calls its tool. The server is the same
 * executable, since an emulated system has no other.
 */
export async function runSmokeTest({ command: [command, ...args], path, env }: Build): Promise<void> {
  const agent = new Client({ name: "smoke-test", version: "1" });
  const transport = new StdioClientTransport({ command, args: [...args, "mcp", "serve"], env });
  await agent.connect(transport, { timeout: patienceMs });
  const uip = async (line: string): Promise<string> => {
    const call = { name: "run_command", arguments: { command: line } };
    const { content, isError } = await agent.callTool(call, undefined, { timeout: patienceMs });
    const text = (content as { text: string }[]).map((part) => part.text).join("");
    assert(!isError, `uip ${line}\n${text}`);
    return text;
  };

  try {
    await uip("login --local");
    await uip(
      `agenthub mcp create command --name itself --command ${quote(path)} --arg mcp --arg serve --folder-path Shared`,
    );
    // The server is confined and cannot reach the hub, so it is given a command that needs no login.
    const command = quote("command=agenthub mcp template remote");
    const answer = await uip(`agenthub mcp call itself run_command ${command} --folder-path Shared`);
    assert.match(answer, /AgentHubMcpCall.*Template.*uri/s);
  } finally {
    await agent.close();
  }
}
