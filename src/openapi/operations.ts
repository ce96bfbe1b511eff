import { Failure } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import { placeholder } from "./parameters.ts";
import { listOf, type Node, nodeOf, resolve, scalarOf, textOf, textsOf, UnusableOperation } from "./tree.ts";

export interface Operation {
  id?: string;
  /** In upper case. */
  method: string;
  path: string;
  tags: string[];
  node: Node;
  /** The path item, which holds what the operations of one path share. */
  item: Node;
}

export interface Skipped {
  /** Method and path. */
  operation: string;
  reason: string;
}

const methods = new Set(["get", "put", "post", "delete", "options", "head", "patch", "trace"]);

/** The operations that a client can call, in the document's order. Webhooks and callbacks are left out. */
export function operationsOf(document: Node): { operations: Operation[]; skipped: Skipped[] } {
  const operations: Operation[] = [];
  const skipped: Skipped[] = [];
  for (const [path, source] of Object.entries(nodeOf(document.paths))) {
    if (path.startsWith("x-")) continue;
    try {
      const item = resolve(document, source);
      for (const [method, written] of Object.entries(item)) {
        if (!methods.has(method.toLowerCase()) || !isRecord(written)) continue;
        const node = resolve(document, written);
        const id = textOf(node.operationId);
        operations.push({ id, method: method.toUpperCase(), path, tags: textsOf(node.tags), node, item });
      }
    } catch (error) {
      if (!(error instanceof UnusableOperation)) throw error;
      skipped.push({ operation: path, reason: error.message });
    }
  }
  return { operations, skipped };
}

/** The path's parameters, overridden by the operation's own. */
export function declaredParameters(document: Node, { item, node }: Operation): Node[] {
  const parameters = [...listOf(item.parameters), ...listOf(node.parameters)].map((one) => resolve(document, one));
  return [
    ...new Map(parameters.map((parameter) => [JSON.stringify([parameter.in, parameter.name]), parameter])).values(),
  ];
}

export function isVersion2(document: Node): boolean {
  return document.openapi === undefined;
}

/** Where the document says an operation is served, with variables at their defaults. It may be relative. */
export function declaredServer(document: Node, { node, item }: Operation): string {
  if (isVersion2(document)) return version2Server(document, textsOf(node.schemes ?? document.schemes));
  const server = nodeOf([node, item, document].map(({ servers }) => listOf(servers)[0]).find(Boolean));
  return (textOf(server.url) ?? "/").trim().replace(placeholder, (written, name: string) => {
    const variable = nodeOf(nodeOf(server.variables)[name]);
    return scalarOf(variable.default ?? listOf(variable.enum)[0] ?? written).trim();
  });
}

/** A declared server as an absolute URL. A relative one starts from the URL that the document came from. */
export function absoluteServer(server: string, documentUrl: string | undefined): string {
  const url = URL.parse(server, documentUrl) ?? (server.startsWith("//") ? URL.parse(`https:${server}`) : null);
  if (!url || !/^https?:$/.test(url.protocol) || server.includes("{")) {
    const path = server.startsWith("/") ? server.replace(/\/$/, "") : "";
    const found = server === "/" ? "it names no server" : `its server is '${server}'`;
    throw new Failure("invalid_argument", `The document does not say where the API is: ${found}.`, {
      instructions: `Give the API's address, as in --base-url https://api.example.com${path}.`,
      fields: { baseUrl: ["is required, since the document has no absolute server URL"] },
    });
  }
  // The document's own credentials are not the API's.
  url.username = "";
  url.password = "";
  return url.href;
}

function version2Server(document: Node, schemes: string[]): string {
  const path = (textOf(document.basePath) ?? "/").replace(/^\/*/, "/");
  const host = textOf(document.host);
  if (!host) return path;
  const scheme = ["https", "http"].find((known) => schemes.includes(known));
  return `${scheme ? `${scheme}:` : ""}//${host.replace(/^https?:\/\/|\/$/g, "")}${path}`;
}
