import { Database } from "bun:sqlite";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Zippable, zipSync } from "fflate";
import type { NpmRegistry } from "../fixtures/npm-registry.ts";
import { Machine } from "./uip.ts";

/** A stdio server with no dependencies. Each of its tools evaluates the `code` that it is given. */
export const scriptOf = (tools = ["run"]) => `#!/usr/bin/env node
require("node:readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const results = {
    initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } }),
    "tools/list": () => ({ tools: ${JSON.stringify(tools)}.map((name) => ({ name, inputSchema: { type: "object" } })) }),
    "tools/call": async () => ({ content: [{ type: "text", text: JSON.stringify((await eval(params.arguments.code)) ?? null) }] }),
  };
  const reply = results[method] ? { result: await results[method]() } : { error: { code: -32601, message: "No such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
`;

export function publishTiny(registry: NpmRegistry, name: string, version = "1.0.0", script = scriptOf()) {
  registry.publish({ name, version, bin: "index.js" }, { "index.js": script });
}

/** Evaluates JavaScript inside a server made from `scriptOf`. */
export async function inside(machine: Machine, slug: string, code: string) {
  const result = await machine.data(["agenthub", "mcp", "call", slug, "run", `code=${code}`]);
  return JSON.parse(result.content[0].text);
}

export const placeholder = (name: string) => `\${${name}}`;

export function manifestOf(fields: object = {}, config: object = {}) {
  const mcp_config = { command: "node", args: [`${placeholder("__dirname")}/index.js`], ...config };
  return {
    manifest_version: "0.3",
    name: "tiny",
    version: "1.0.0",
    description: "A small server",
    author: { name: "Tests" },
    server: { type: "node", entry_point: "index.js", mcp_config },
    ...fields,
  };
}

export function bundleOf(manifest: object = manifestOf(), files: Zippable = {}) {
  const text = (content: string) => Buffer.from(content);
  return zipSync({ "manifest.json": text(JSON.stringify(manifest)), "index.js": text(scriptOf()), ...files });
}

/** A machine with a hub, whose temporary files can be seen. */
export async function machineWith(registry: NpmRegistry) {
  const machine = await Machine.withHub();
  await machine.write(".npmrc", registry.npmrc);
  machine.env.TMPDIR = join(await machine.write("tmp/.keep", ""), "..");
  return machine;
}

/** All that adding a server may leave on a machine. */
export function tracesOn({ home, directory }: Machine) {
  using db = new Database(join(home, "hub/hub.db"), { readonly: true });
  const tables = ["servers", "assets", "packages", "package_chunks", "package_uses"];
  const entries = (path: string) => (existsSync(path) ? readdirSync(path).filter((name) => name !== ".keep") : []);
  return [
    ...tables.filter((table) => db.query(`select 1 from ${table}`).get()),
    ...entries(join(home, "work")),
    ...entries(join(directory, "tmp")),
  ];
}
