import { run } from "./cli/run.ts";
import tree from "./commands/index.ts";

// The executable starts with its JIT compiler held back: see build.ts.
setTimeout(() => Bun.unsafe.setJITPolicy(1), 50).unref();

// Exits outright, since an idle connection or a timer must not keep a finished command waiting.
process.exit(await run(tree, process.argv.slice(2)));
