import { licensesName, licensesOf } from "./scripts/release/licenses.ts";

/** The installers search a file for these words, to tell this program from another `uip` without running it. */
const mark = "uip, the independent MCP hub";

/** Compiles the executable, by default for this machine. Returns the paths of the source files inside it. */
export async function compile(
  output: Pick<Bun.CompileBuildOptions, "outfile" | "target" | "executablePath">,
): Promise<string[]> {
  const { metafile } = await Bun.build({
    entrypoints: ["src/main.ts"],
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
  return Object.values(metafile?.outputs ?? {}).flatMap(({ inputs }) => Object.keys(inputs));
}

if (import.meta.main) {
  const sources = await compile({ outfile: "dist/uip" });
  await Bun.write(`dist/${licensesName}`, licensesOf(sources));
}
