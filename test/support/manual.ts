import { expect } from "bun:test";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { startKeyedServer } from "../fixtures/keyed-server.ts";
import { NpmRegistry } from "../fixtures/npm-registry.ts";
import { executable, Machine } from "./uip.ts";

const everything = Bun.resolveSync("@modelcontextprotocol/server-everything/dist/index.js", import.meta.dir);

const petsDocument = {
  openapi: "3.1.0",
  paths: {
    "/pets/{id}": {
      get: { operationId: "getPet", parameters: [{ name: "id", in: "path", schema: { type: "integer" } }] },
    },
  },
  servers: [{ url: "/" }],
};

/** A shell block, and the lines of its output that the page shows in a text block right after it. */
export interface Example {
  script: string;
  shown: string[];
}

export const page = (path: string) => Bun.file(join(import.meta.dir, "../..", path)).text();

export function examplesIn(markdown: string): Example[] {
  return [...markdown.matchAll(/^```sh\n(.*?)^```(?:\n\n```text\n(.*?)\n```)?/gms)].map(([, script, shown]) => ({
    script: script!,
    shown: shown?.split("\n") ?? [],
  }));
}

/** Replaces each `<field>` with that field's value in earlier output, as a reader would by copying it. */
export function filledIn({ script, shown }: Example, printed: string): Example {
  return { script: script.replace(/<(\w+)>/g, (_, field) => lastValue(field, printed)), shown };
}

export function lastValue(field: string, printed: string) {
  return [...printed.matchAll(new RegExp(`"${field}": "(.*)"`, "g"))].at(-1)![1]!;
}

/** In a shown line, `…` stands for any text, and a table's columns may be any width. */
function patternOf(line: string) {
  const parts = line.split("…").map((part) => part.split(/ +/).map(RegExp.escape).join(" +"));
  return new RegExp(parts.join(".*"));
}

/** A machine on which the manual's examples run as written, with fixtures for the packages and hosts that they name. */
export class Reader extends Machine {
  readonly registry = new NpmRegistry();
  readonly #docs = startKeyedServer({ "docs-key": "docs" });
  readonly #pets = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/openapi.json": Response.json(petsDocument),
      "/pets/:id": ({ params }) => Response.json({ pet: params.id }),
    },
  });
  readonly #standIns: Record<string, string>;

  /** `standIns` has a loopback URL for each further URL that the examples name. */
  constructor(standIns: Record<string, string> = {}) {
    super();
    this.#standIns = {
      "https://docs.example.com/mcp": this.#docs.url,
      "https://pets.example.com/": this.#pets.url.href,
      ...standIns,
    };
    const bin = this.env.PATH!;
    mkdirSync(bin);
    for (const program of ["mkdir", "mv", "rm", "tr"]) symlinkSync(Bun.which(program)!, join(bin, program));
    symlinkSync(executable, join(bin, "uip"));
    const npx = `#!/bin/sh\n[ "$*" = "-y @modelcontextprotocol/server-everything" ] && exec "${Bun.which("node")}" "${everything}"\n`;
    writeFileSync(join(bin, "npx"), npx, { mode: 0o755 });
    writeFileSync(join(this.directory, ".npmrc"), this.registry.npmrc);
    this.env.DOCS_KEY = "docs-key";
  }

  /**
   * Runs examples in a real shell, and returns what they printed. Each must print the lines that the page shows, and must
   * succeed unless those show a failure.
   */
  async follow(...examples: Example[]) {
    let printed = "";
    for (const { script, shown } of examples) {
      const command = ["/bin/sh", "-ec", this.#onLoopback(script)];
      const shell = Bun.spawn(command, { env: this.env, cwd: this.directory, stderr: "pipe" });
      const [stdout, stderr, exitCode] = await Promise.all([shell.stdout.text(), shell.stderr.text(), shell.exited]);
      const shouldFail = shown.includes('"Result": "Failure",');
      expect(exitCode, `${script}\n${stdout.slice(-2000)}${stderr}`).toBe(shouldFail ? 1 : 0);
      for (const line of shown) expect(stdout, script).toMatch(patternOf(this.#onLoopback(line)));
      printed += stdout;
    }
    return printed;
  }

  /** Starts an example's one command, which keeps running. */
  leaveRunning({ script }: Example, flags = "") {
    return this.start(`${this.#onLoopback(script).replace(/^uip /, "")} ${flags}`);
  }

  #onLoopback(text: string) {
    const local = Object.entries(this.#standIns).reduce((all, [url, standIn]) => all.replaceAll(url, standIn), text);
    if (/https?:\/\/(?!127\.0\.0\.1)/.test(local))
      throw new Error(`An example names a host that has no fixture:\n${local}`);
    return local;
  }

  /** The MCP SDK's client, started from an entry of a config file as a desktop app would. Use it with `await using`. */
  async openClient(configFile: string, entry: string) {
    const config = await Bun.file(resolve(this.directory, configFile)).json();
    const { command, args, env } = (config.mcpServers ?? config.servers)[entry];
    const client = new Client({ name: "desktop", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, env: { ...this.env, ...env } }));
    return {
      toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
      call: async (name: string, args = {}) => (await client.callTool({ name, arguments: args })).content,
      [Symbol.asyncDispose]: () => client.close(),
    };
  }

  override async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]();
    await Promise.all([this.#docs[Symbol.asyncDispose](), this.registry[Symbol.asyncDispose](), this.#pets.stop(true)]);
  }
}
