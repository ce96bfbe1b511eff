import { Failure } from "../diagnostics/failure.ts";
import type { ToolDefinition } from "../mcp/tools.ts";
import { bodyOf } from "./bodies.ts";
import { compileFilters } from "./filters.ts";
import { inputsOf } from "./inputs.ts";
import type { Schema } from "./keywords.ts";
import { encodingOf, isConcrete } from "./media-types.ts";
import { toolNamer } from "./names.ts";
import {
  absoluteServer,
  declaredParameters,
  declaredServer,
  isVersion2,
  type Operation,
  operationsOf,
  type Skipped,
} from "./operations.ts";
import { declaredMediaType, type Parameter, parametersOf } from "./parameters.ts";
import type { Plan } from "./plan.ts";
import { schemaConverter } from "./schemas.ts";
import { isTrue, type Node, nodeOf, scalarOf, shorten, textOf, textsOf, UnusableOperation, valueAt } from "./tree.ts";

export interface ApiTool {
  definition: ToolDefinition;
  plan: Plan;
}

export interface ToolOptions {
  /** Where the document came from; relative servers start there. */
  documentUrl?: string;
  /** Replaces every server that the document names, with its path. */
  baseUrl?: string;
  filters?: string[];
  /** The names of the headers that are sent with every call. They do not become arguments. */
  fixedHeaders?: string[];
}

const maxTools = 10_000;
/** One MCP message has to carry the list. */
const maxListLength = 32 * 2 ** 20;
/** Claude Code cuts a description here. */
const maxDescription = 2048;

const reads = { readOnlyHint: true, destructiveHint: false, idempotentHint: true };
const replaces = { readOnlyHint: false, destructiveHint: true, idempotentHint: true };
const hints: Record<string, object> = {
  GET: reads,
  HEAD: reads,
  OPTIONS: reads,
  TRACE: reads,
  PUT: replaces,
  DELETE: replaces,
  PATCH: { readOnlyHint: false, destructiveHint: true },
  // A POST may do anything, so nothing is promised about it.
  POST: { readOnlyHint: false },
};

/** One tool for each operation of a self-contained document that the filters keep. */
export function toolsOf(document: Node, options: ToolOptions = {}): { tools: ApiTool[]; skipped: Skipped[] } {
  const { operations, skipped } = operationsOf(document);
  const convert = schemaConverter(document);
  const tools: ApiTool[] = [];
  let size = 0;
  for (const operation of choose(operations, options.filters ?? [])) {
    try {
      const tool = toolOf(document, operation, convert, options);
      tools.push(tool);
      size += JSON.stringify(tool.definition).length;
    } catch (error) {
      if (!(error instanceof UnusableOperation)) throw error;
      skipped.push({ operation: `${operation.method} ${operation.path}`, reason: error.message });
    }
    if (tools.length > maxTools || size > maxListLength) {
      throw new Failure("too_large", `The document gives more than the limit of ${maxTools} tools or 32 MiB of them.`, {
        action: { kind: "fill-in", fields: ["filters"] },
        instructions: "Choose fewer operations with --filter.",
      });
    }
  }
  return { tools, skipped };
}

/** Names are assigned before filtering, so that a filter never changes one. */
function choose(operations: Operation[], filters: string[]): (Operation & { name: string })[] {
  const nameOf = toolNamer(operations);
  const chosen = operations.map((one) => ({ ...one, name: nameOf(one) })).filter(compileFilters(filters));
  if (chosen.length > 0 || operations.length === 0) return chosen;
  const tags = [...new Set(operations.flatMap(({ tags }) => tags))].join(", ");
  throw new Failure("invalid_argument", `The filters leave none of the document's ${operations.length} operations.`, {
    instructions: `An operation must match one filter of each kind. ${tags ? `Its tags are: ${shorten(tags, 1000)}` : "It has no tags"}.`,
    fields: { filters: ["match no operation"] },
  });
}

function toolOf(
  document: Node,
  operation: Operation & { name: string },
  convert: (source: unknown) => Schema,
  options: ToolOptions,
): ApiTool {
  const { name, method, node } = operation;
  // Some documents tell operations on one path apart with a fragment.
  const path = operation.path.replace(/#.*/s, "").replace(/^\/?/, "/");
  const declared = declaredParameters(document, operation);
  const parameters = parametersOf(declared, path).filter((parameter) => !isSupplied(parameter, options));
  const { inputSchema, ...inputs } = inputsOf(
    parameters.map((parameter) => ({ ...parameter, schema: convert(parameter.schema) })),
    bodyOf(document, operation, declared, convert),
  );
  return {
    definition: {
      name,
      description: describe(operation),
      inputSchema,
      annotations: { ...hints[method] },
    },
    plan: {
      method,
      baseUrl: options.baseUrl ?? absoluteServer(declaredServer(document, operation), options.documentUrl),
      path,
      ...inputs,
      accept: declaredMediaType(declared, "accept") ?? acceptOf(document, node),
    },
  };
}

/** Whether the server's settings give a parameter its value, which a caller must then not override. */
function isSupplied({ name, in: place }: Parameter, { baseUrl, fixedHeaders = [] }: ToolOptions): boolean {
  if (place === "query") return baseUrl !== undefined && new URL(baseUrl).searchParams.has(name);
  const header = place === "cookie" ? "cookie" : name.toLowerCase();
  return place !== "path" && fixedHeaders.some((fixed) => fixed.toLowerCase() === header);
}

function describe({ method, path, node, item }: Operation): string {
  const prose = [node.summary ?? item.summary, node.description ?? item.description].map((one) => textOf(one)?.trim());
  const paragraphs = new Set([isTrue(node.deprecated) && "Deprecated.", ...prose].filter(Boolean));
  const route = shorten(`${method} ${path}`, 300);
  return `${shorten([...paragraphs].join("\n\n"), maxDescription - route.length - 2)}\n\n${route}`.trim();
}

/** Asks for JSON where the API offers it; otherwise the API chooses. */
function acceptOf(document: Node, operation: Node): string | undefined {
  const offered = isVersion2(document)
    ? textsOf(operation.produces ?? document.produces)
    : Object.entries(nodeOf(operation.responses))
        .filter(([status]) => /^(2|default)/.test(status))
        .map(([, response]) => nodeOf(response))
        .flatMap((response) =>
          Object.keys(nodeOf(nodeOf(response.$ref ? valueAt(document, scalarOf(response.$ref)) : response).content)),
        );
  const json = offered.filter((type) => isConcrete(type) && encodingOf(type) === "json");
  const preferred = json.includes("application/json") ? "application/json" : json[0];
  return preferred && `${preferred}, */*;q=0.5`;
}
