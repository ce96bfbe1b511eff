// The slow work on packages, which the hub leaves to `uip __package`. Unlike a thread, a child can be confined, and
// gives its memory back.

import { fromProblem, isProblem, toProblem } from "../api/problem.ts";
import type { Launch } from "../children/program.ts";
import { spawnChild } from "../children/spawn.ts";
import { Failure, messageOf } from "../diagnostics/failure.ts";
import { jsonIn } from "../formats/json.ts";
import { selfCommand } from "../self.ts";
import type { PackRequest } from "./pack.ts";

const tasks = {
  pack: async (request: PackRequest) => (await import("./pack.ts")).pack(request),
  inspect: async ({ file }: { file: string }) => (await import("./bundle.ts")).inspectBundle(await bytesOf(file)),
  unpack: async ({ file, directory, record }: { file: string; directory: string; record: string }) =>
    (await import("./unpack.ts")).unpack(await bytesOf(file), directory, record),
};

type Tasks = typeof tasks;

const deadlineMs = 600_000;

export async function runTask<Name extends keyof Tasks>(
  name: Name,
  input: Parameters<Tasks[Name]>[0],
  { signal, ...launch }: Partial<Pick<Launch, "env" | "cwd" | "confinement">> & { signal?: AbortSignal } = {},
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  signal?.throwIfAborted();
  const [command, ...entry] = selfCommand();
  const child = spawnChild({ env: {}, ...launch, command, args: [...entry, "__package", name, JSON.stringify(input)] });
  const stop = (): void => void child.stop();
  const deadline = setTimeout(stop, deadlineMs);
  signal?.addEventListener("abort", stop);
  const [printed, { summary, stderr }] = await Promise.all([new Response(child.output).text(), child.ended]);
  clearTimeout(deadline);
  signal?.throwIfAborted();
  const reply = jsonIn(printed);
  if (isProblem(reply)) throw fromProblem(reply);
  if (Array.isArray(reply)) return reply[0];
  throw new Failure("execution_failed", `Could not ${name} the package: the process ${summary}.`, { data: { stderr } });
}

/** The child's side of `runTask`. */
export async function serveTask([name, input = ""]: string[]): Promise<never> {
  Bun.unsafe.setJITPolicy(1);
  const reply = await tasks[name as keyof Tasks](JSON.parse(input)).then(
    (result) => [result],
    (error) =>
      toProblem(
        error instanceof Failure
          ? error
          : new Failure("execution_failed", `Could not ${name} the package: ${messageOf(error)}.`),
      ),
  );
  await Bun.write(Bun.stdout, JSON.stringify(reply));
  process.exit(0);
}

function bytesOf(file: string): Promise<Uint8Array> {
  return Bun.file(file).bytes();
}
