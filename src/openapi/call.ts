import { Failure } from "../diagnostics/failure.ts";
import { parseExactly } from "../formats/json.ts";
import { checkArguments } from "../mcp/arguments.ts";
import type { ToolCall, ToolResult } from "../mcp/tools.ts";
import type { Fetch } from "../net/fetch.ts";
import { allowsText, type Schema } from "./keywords.ts";
import { type ApiRequest, buildRequest } from "./request.ts";
import { type ReplyRules, toResult } from "./result.ts";
import type { ApiTool } from "./tools.ts";

interface Api extends ReplyRules {
  /** Adds the server's headers. */
  fetch: Fetch;
}

/** Checks the arguments, and only then sends the operation's request. A result means that the API answered. */
export async function callTool(tool: ApiTool, { args, signal }: Omit<ToolCall, "name">, api: Api): Promise<ToolResult> {
  const meant = asMeant(tool, args);
  const problems = checkArguments(tool.definition.inputSchema, meant);
  if (problems.length > 0) throw refusal(problems);
  let request: ApiRequest;
  try {
    request = buildRequest(tool.plan, meant);
  } catch (error) {
    throw error instanceof Failure ? refusal([error.message]) : error;
  }
  const { url, ...options } = request;
  return toResult(await api.fetch(url, { ...options, signal }), url, api);
}

function refusal(problems: string[]): Failure {
  return new Failure("invalid_argument", ["Nothing was sent. Correct the arguments:", ...problems].join("\n"));
}

/** Clients send null for a parameter that they mean to leave out, and JSON text in place of an object or number. */
function asMeant({ definition, plan }: ApiTool, args: Record<string, unknown>): Record<string, unknown> {
  const schemas = new Map(Object.entries((definition.inputSchema as Schema).properties ?? {}));
  const given = Object.entries(args).filter(
    ([name, value]) => value !== null || !plan.parameters.some(({ argument }) => argument === name),
  );
  return Object.fromEntries(
    given.map(([name, value]) => {
      const misfit = typeof value === "string" && !allowsText(schemas.get(name) ?? {});
      return [name, misfit ? (parsed(value) ?? value) : value];
    }),
  );
}

function parsed(text: string): unknown {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}
