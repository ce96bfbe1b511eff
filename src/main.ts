import { run } from "./cli/run.ts";
import tree from "./commands/index.ts";

// What this file imports runs before every command. There, node:fs and node:util are loaded only on first use, with
// `process.getBuiltinModule`: each takes over a millisecond.

// A confined child starts as this program. It must come before anything that starts a thread.
if (process.argv[2] === "__confine") (await import("./children/confinement/launcher.ts")).launch(process.argv.slice(3));
if (process.argv[2] === "__package") await (await import("./packages/tasks.ts")).serveTask(process.argv.slice(3));

// The executable starts with its JIT compiler held back: see build.ts.
setTimeout(() => Bun.unsafe.setJITPolicy(1), 50).unref();

// Exit explicitly: an idle connection or a timer must not keep a finished command waiting.
process.exit(await run(tree, process.argv.slice(2)));
