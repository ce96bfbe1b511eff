import { run } from "./cli/run.ts";
import tree from "./commands/index.ts";

// What this file imports runs before every command. There, node:fs, node:os and node:util are loaded only on first use,
// with `process.getBuiltinModule`: each takes about a millisecond.

async function main(argv: string[]): Promise<never> {
  // A confined child starts as this program. It must come before anything that starts a thread.
  if (argv[0] === "__confine") return (await import("./children/confinement/launcher.ts")).launch(argv.slice(1));
  if (argv[0] === "__package") return (await import("./packages/tasks.ts")).serveTask(argv.slice(1));

  // The executable starts with its JIT compiler held back: see build.ts.
  setTimeout(() => Bun.unsafe.setJITPolicy(1), 50).unref();

  // The process ends when the command does. Without this timer, it would exit with 0 in the middle of a command that
  // waits on an unref'd one; without `exit`, an idle connection would keep a finished command waiting.
  setInterval(() => {}, 3_600_000);
  process.exit(await run(tree, argv));
}

// With a top-level await here, the bundler would leave this file's imports in a dozen chunks, which load more slowly.
main(process.argv.slice(2)).catch((error) => {
  // Left unhandled, it would go to the handler that a command installs, and be lost.
  console.error(error);
  process.exit(1);
});
