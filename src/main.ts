import { run } from "./cli/run.ts";
import tree from "./commands/index.ts";

// Exits outright, since an idle connection or a timer must not keep a finished command waiting.
process.exit(await run(tree, process.argv.slice(2)));
