import { declaredServer, operationsOf, type Skipped } from "./operations.ts";
import type { ApiTool } from "./tools.ts";
import { listOf, type Node, nodeOf, shorten } from "./tree.ts";

/** Cursor's limit; VS Code stops at 128. */
const manyTools = 40;
const maxSkippedShown = 100;

/** What someone who has just imported a document should know. */
export function warningsAbout(document: Node, tools: ApiTool[], skipped: Skipped[], baseUrl?: string): string[] {
  const unshown = skipped.length - maxSkippedShown;
  return [
    ...skipped.slice(0, maxSkippedShown).map(describeSkipped),
    unshown > 0 && `${unshown} more operations were skipped.`,
    tools.length === 0 && "The document has no operations to call, so the server has no tools.",
    tools.length > manyTools &&
      `The server has ${tools.length} tools, and some clients take only 40 to 128. Choose fewer with --filter, as in --filter tag:pets.`,
    baseUrl === undefined ? guessedAddress(document, tools) : droppedBasePath(document, baseUrl),
  ].filter((warning) => typeof warning === "string");
}

export function describeSkipped({ operation, reason }: Skipped): string {
  return shorten(`Skipped ${operation}: ${reason}.`, 600);
}

function guessedAddress(document: Node, [first]: ApiTool[]): string | undefined {
  const variables = Object.keys(nodeOf(nodeOf(listOf(document.servers)[0]).variables));
  if (!first || variables.length === 0) return undefined;
  return `Calls go to ${first.plan.baseUrl}, with the document's defaults for ${variables.join(", ")}. --base-url gives another address.`;
}

function droppedBasePath(document: Node, baseUrl: string): string | undefined {
  const [first] = operationsOf(document).operations;
  const { origin, pathname } = new URL(baseUrl);
  const path = first && URL.parse(declaredServer(document, first), origin)?.pathname;
  if (pathname !== "/" || !path || path === "/") return undefined;
  return `The base URL replaces the document's path ${path} too. To keep it, use --base-url ${origin}${path}.`;
}
