import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { isRecord, parseExactly } from "../../formats/json.ts";
import { checkArguments } from "../../mcp/arguments.ts";
import type { LocalTools, ToolResult } from "../../mcp/tools.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { findProcess, type StoredProcess } from "../registry/processes.ts";
import type { ToolDraft } from "../registry/tools.ts";
import type { JobData, JobRow } from "./records.ts";
import { runProcess } from "./run-process.ts";
import { Jobs } from "./runner.ts";

const maxInputBytes = 2 ** 20;

/** `input` is a JSON object's text, which reaches the program as it is. */
export async function startProcess(
  hub: Hub,
  caller: Caller,
  process: StoredProcess,
  input: string,
  { isAudited = false } = {},
): Promise<JobRow> {
  if (process.category === "mcp-server") {
    throw new Failure("invalid_argument", `'${process.name}' is an MCP server, not a job.`, {
      instructions: "Serve it with 'uip agenthub mcp create coded'.",
    });
  }
  if (Buffer.byteLength(input) > maxInputBytes)
    throw new Failure("too_large", "A job's input is limited to 1 MiB.", {
      instructions: "Pass a path or a URL instead.",
    });
  await requireValidArguments(caller, process.input_schema ? JSON.parse(process.input_schema) : {}, JSON.parse(input));
  const job = {
    kind: "process",
    target_id: process.id,
    name: process.name,
    folder_key: process.folder_key,
    isAudited,
  } as const;
  return hub.service(Jobs).start(caller, job, runProcess, input);
}

/** How a job ended, as far as this caller may know. */
export function infoFor(
  caller: Caller,
  job: Pick<JobRow, "folder_key">,
  { info, detail }: JobData,
): string | undefined {
  return detail && caller.may("seeDetails", job.folder_key) ? `${info}\n${detail}` : info;
}

/** Tools whose every call is a job. */
export function jobTools(hub: Hub, caller: Caller, read: () => Promise<ToolDraft[]>): LocalTools {
  return {
    list: async () => (await read()).map(({ definition }) => definition),
    async call({ name, args, signal }) {
      const tool = (await read()).find(({ definition }) => definition.name === name);
      if (!tool?.resource) throw new Failure("not_found", `The tool '${name}' has just been removed.`);
      await requireValidArguments(caller, tool.definition.inputSchema, args);
      const process = await findProcess(hub.store.db, tool.resource.targetIdentifier);
      const { id } = await startProcess(hub, caller, process, JSON.stringify(args));
      const job = await hub.service(Jobs).ended(id, signal);
      const data = await hub.store.unseal<JobData>("jobs", job);
      if (job.state === "Successful") return toResult(data.output ?? "{}");
      return {
        isError: true,
        content: [{ type: "text", text: `Job ${job.id} ended as ${job.state}. ${infoFor(caller, job, data) ?? ""}` }],
      };
    },
  };
}

async function requireValidArguments(
  caller: Caller,
  schema: Record<string, unknown>,
  args: Record<string, unknown>,
): Promise<void> {
  const problems = await checkArguments(schema, args, caller.userId);
  if (problems.length > 0) throw invalidField("arguments", problems.join(" "), "They must fit the input schema.");
}

function toResult(output: string): ToolResult {
  const value = parseExactly(output);
  return {
    content: [{ type: "text", text: typeof value === "string" ? value : output }],
    ...(isRecord(value) && { structuredContent: value }),
  };
}
