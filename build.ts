import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { licensesName, licensesOf } from "./scripts/release/licenses.ts";

/** The installers search a file for these words, to tell this program from another `uip` without running it. */
const mark = "uip, the independent MCP hub";

type Output = Pick<Bun.CompileBuildOptions, "outfile" | "target" | "executablePath">;

/**
 * Parts of Kysely that its main class imports and the hub never uses. Loading them would take a millisecond. They are
 * behind `db.schema`, `withSchema` and `mergeInto`: migrations are plain SQL, and SQLite has no schemas and no MERGE.
 */
const unusedInKysely = {
  "schema/schema-module.js": "SchemaModule",
  "plugin/with-schema/with-schema-plugin.js": "WithSchemaPlugin",
  "query-builder/merge-query-builder.js": "MergeQueryBuilder",
};

const stubs = Object.fromEntries(
  Object.entries(unusedInKysely).map(([file, name]) => [
    join(dirname(Bun.resolveSync("kysely", import.meta.dir)), file),
    `export class ${name} { constructor() { throw new Error("build.ts leaves out Kysely's ${name}."); } }`,
  ]),
);

/** A draft that hangs is killed, which fails the build. */
const deadline = { timeout: 120_000, killSignal: "SIGKILL" } as const;

let profile: Promise<string[]> | undefined;

/** Compiles the executable, by default for this machine. Returns the paths of the source files inside it. */
export async function compile(output: Output): Promise<string[]> {
  profile ??= recordProfile();
  return bundle({ ...output, bytecodeOrder: await profile });
}

/**
 * Notes which functions a usual command runs, and then a serving hub. With their bytecode side by side, a command starts
 * sooner and a hub maps less of the file.
 */
async function recordProfile(): Promise<string[]> {
  const directory = mkdtempSync(join(tmpdir(), "uip-profile-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  const [draft, ofCommand, ofHub] = [join(directory, "uip"), join(directory, "command"), join(directory, "hub")];
  await bundle({ outfile: draft });
  const start = (line: string, order?: string): Bun.Subprocess<"ignore", "pipe", "pipe"> =>
    Bun.spawn([draft, ...line.split(" ")], {
      ...deadline,
      cwd: directory,
      // Nothing is inherited, so the builder's own login, proxy and settings play no part.
      env: { HOME: directory, UIPATH_FOLDER_PATH: "Shared", BUN_BYTECODE_ORDER_OUT: order },
      stderr: "pipe",
    });
  const run = async (line: string, order?: string): Promise<void> => {
    const { exited, stdout, stderr } = start(line, order);
    const [code, ...printed] = await Promise.all([exited, new Response(stdout).text(), new Response(stderr).text()]);
    if (code !== 0) throw new Error(`The draft's 'uip ${line}' exited with ${code}.\n${printed.join("")}`);
  };
  await run("login --local");
  await run("agenthub mcp create command --name sample --command ./uip --arg mcp --arg serve --unconfined");
  await run("agenthub mcp list", ofCommand);

  const hub = start("hub serve --port 0", ofHub);
  try {
    // It prints once: its address when it listens, or why it cannot. In that case the call runs without it.
    await hub.stdout.getReader().read();
    await run("agenthub mcp call sample run_command command=--version");
  } finally {
    hub.kill();
    await hub.exited;
  }
  return [ofCommand, ofHub];
}

async function bundle(output: Output & { bytecodeOrder?: string[] }): Promise<string[]> {
  const { metafile } = await Bun.build({
    entrypoints: [
      "src/main.ts",
      "src/hub/store/sqlite-thread.ts",
      "src/mcp/arguments-thread.ts",
      "src/mcp/scrubber-thread.ts",
      "src/hub/gateway/guardrails/scan-thread.ts",
      "src/hub/servers/types/swagger/import-thread.ts",
    ],
    files: stubs,
    // Side by side, so that a module finds its thread's script by the same relative URL as in the source.
    naming: { entry: "[name].[ext]" },
    // Without "esm", bytecode means CommonJS, where top-level await fails.
    format: "esm",
    bytecode: true,
    splitting: true,
    minify: true,
    metafile: true,
    banner: `/* ${mark} */`,
    compile: {
      ...output,
      // Otherwise the executable loads .env and runs bunfig.toml's preload from whatever directory it starts in.
      autoloadDotenv: false,
      autoloadBunfig: false,
      execArgv: ["--use-system-ca"],
      // Most commands end before machine code could repay its making. main.ts lifts this for those that last.
      jitPolicy: 30,
    },
  });
  const sources = Object.values(metafile?.outputs ?? {}).flatMap(({ inputs }) => Object.keys(inputs));
  const moved = Object.keys(unusedInKysely).find((file) => !sources.some((source) => source.endsWith(`/${file}`)));
  if (moved) throw new Error(`Kysely no longer imports ${moved}. Update unusedInKysely in build.ts.`);
  return sources;
}

if (import.meta.main) {
  const sources = await compile({ outfile: "dist/uip" });
  await Bun.write(`dist/${licensesName}`, licensesOf(sources));
}
