import { Failure, type FailureCode } from "../diagnostics/failure.ts";
import { type DocumentLimits, defaultLimits, documentTooLarge } from "./limits.ts";
import { uniqueName } from "./names.ts";
import { parseDocument, parseTree } from "./parse.ts";
import type { Node } from "./tree.ts";
import { nameOf, unresolvedField, valueAt } from "./tree.ts";

/** Reads a file that a document refers to. It decides which files may be read, and throws a Failure for the rest. */
export type Loader = (location: URL) => Promise<string>;

interface Source {
  text: string;
  /** What messages call it. */
  name: string;
  location: URL;
}

const bundledField = "x-bundled";
const maxFiles = 5000;
const filesAtOnce = 8;

/** These failures skip only the operations that need the file. Any other may be temporary, so it fails the import. */
const permanentFailures: FailureCode[] = ["invalid_argument", "not_found", "permission_denied"];

/** A document made self-contained: what it refers to in other files, and only that, is copied in. */
export async function bundle(
  source: Source,
  load: Loader,
  limits = defaultLimits,
  parse = parseDocument,
): Promise<Node> {
  const { text, name, location } = source;
  const document = await parse(text, name, limits);
  const home = withoutFragment(location);
  const read = treeReader(source, load, limits);
  const bundled: Node = Object.assign(Object.create(null), document[bundledField]);
  const taken = new Set(Object.keys(bundled));
  const keys = new Map<string, string>();
  const pending: { target: URL; key: string; written: string }[] = [];
  let copied = 0;

  const localReference = (written: string, base: string): string => {
    if (base === home && written.startsWith("#")) return written;
    const target = URL.parse(written, base);
    if (!target) return written;
    if (withoutFragment(target) === home) return target.hash || "#";
    let key = keys.get(target.href);
    if (key === undefined) {
      key = uniqueName(nameOf(target.hash || target.pathname.replace(/\.\w+$/, "")).replace(/[^\w.-]/g, "_"), taken);
      keys.set(target.href, key);
      pending.push({ target, key, written });
    }
    return `#/${bundledField}/${key}`;
  };

  const copyIn = async ({ target, key, written }: (typeof pending)[number]): Promise<void> => {
    const file = withoutFragment(target);
    try {
      const value = valueAt(await read(file), target.hash);
      if (value === undefined) throw new Failure("not_found", "The file has no such part.");
      // A part may lie inside another one that is copied too, and each is rewritten once.
      bundled[key] = structuredClone(value);
      rewriteReferences(bundled[key], (reference) => localReference(reference, file));
    } catch (error) {
      if (!(error instanceof Failure && permanentFailures.includes(error.code))) throw error;
      bundled[key] = { [unresolvedField]: `it refers to '${written}': ${error.message.replace(/\.$/, "")}` };
    }
    copied += JSON.stringify(bundled[key]).length;
    if (copied > limits.maxDocumentBytes) throw documentTooLarge(`${name}, with the files that it refers to,`, limits);
  };

  rewriteReferences(document, (reference) => localReference(reference, home));
  while (pending.length > 0) await Promise.all(pending.splice(0, filesAtOnce).map(copyIn));
  return keys.size === 0 ? document : { ...document, [bundledField]: bundled };
}

/** Reads each file once, within what is left of the limits. */
function treeReader({ name, text }: Source, load: Loader, limits: DocumentLimits): (file: string) => Promise<unknown> {
  let bytesLeft = limits.maxDocumentBytes - Buffer.byteLength(text);
  const trees = new Map<string, Promise<unknown>>();
  const read = async (location: URL): Promise<unknown> => {
    if (trees.size >= maxFiles) {
      throw new Failure("too_large", `${name} refers to more than the limit of ${maxFiles} files.`, {
        instructions: "Bundle it into one file.",
      });
    }
    const content = await load(location);
    bytesLeft -= Buffer.byteLength(content);
    if (bytesLeft < 0) throw documentTooLarge(`${name}, with the files that it refers to,`, limits);
    return parseTree(content, nameOf(location.pathname), limits);
  };
  return (file) => {
    const tree = trees.get(file) ?? read(new URL(file));
    trees.set(file, tree);
    return tree;
  };
}

/** `rewritten` keeps a node that YAML aliases share from being changed twice. */
function rewriteReferences(value: unknown, rewrite: (reference: string) => string, rewritten = new Set<Node>()): void {
  if (typeof value !== "object" || value === null) return;
  const node = value as Node;
  if (typeof node.$ref === "string" && !rewritten.has(node)) {
    const reference = rewrite(node.$ref);
    if (reference !== node.$ref) rewritten.add(Object.assign(node, { $ref: reference }));
  }
  for (const child of Object.values(node)) rewriteReferences(child, rewrite, rewritten);
}

function withoutFragment(url: URL): string {
  return url.href.replace(/#.*/, "");
}
