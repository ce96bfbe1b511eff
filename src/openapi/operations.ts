import { isRecord } from "../formats/json.ts";
import { resolve } from "./references.ts";
import { listOf, type Node, nodeOf, textOf, textsOf, Unusable } from "./tree.ts";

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

/** The operations that a client can call, in the document's order. Webhooks and callbacks are the API's own calls. */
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
      if (!(error instanceof Unusable)) throw error;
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
