import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

/** The shell examples of a Markdown page, a block each. */
export function examplesIn(markdown: string) {
  return [...markdown.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block!);
}

/** A machine on which the manual's examples run as written, with fixtures for the packages and hosts that they name. */
export class Reader extends Machine {
  readonly #docs = startKeyedServer({ "docs-key": "docs" });
  readonly #registry = new NpmRegistry();
  readonly #pets = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/openapi.json": Response.json(petsDocument),
      "/pets/:id": ({ params }) => Response.json({ pet: params.id }),
    },
  });

  constructor() {
    super();
    const bin = this.env.PATH!;
    mkdirSync(bin);
    for (const program of ["tr", "curl"]) symlinkSync(Bun.which(program)!, join(bin, program));
    symlinkSync(executable, join(bin, "uip"));
    const npx = `#!/bin/sh\n[ "$*" = "-y @modelcontextprotocol/server-everything" ] && exec "${Bun.which("node")}" "${everything}"\n`;
    writeFileSync(join(bin, "npx"), npx, { mode: 0o755 });
    writeFileSync(join(this.directory, ".npmrc"), this.#registry.npmrc);
    this.env.DOCS_KEY = "docs-key";
  }

  /** Runs a script in a real shell, and returns what it printed. Every command must succeed. */
  async follow(script: string) {
    const local = script
      .replaceAll("https://docs.example.com/mcp", this.#docs.url)
      .replaceAll("https://pets.example.com/", this.#pets.url.href);
    if (/https?:\/\/(?!127\.0\.0\.1)/.test(local))
      throw new Error(`An example names a host that has no fixture:\n${local}`);
    const shell = Bun.spawn(["/bin/sh", "-ec", local], { env: this.env, cwd: this.directory, stderr: "pipe" });
    const [stdout, stderr, exitCode] = await Promise.all([shell.stdout.text(), shell.stderr.text(), shell.exited]);
    if (exitCode !== 0) throw new Error(`This example failed:\n${local}\n${stdout.slice(-2000)}${stderr}`);
    return stdout;
  }

  override async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]();
    await Promise.all([
      this.#docs[Symbol.asyncDispose](),
      this.#registry[Symbol.asyncDispose](),
      this.#pets.stop(true),
    ]);
  }
}
