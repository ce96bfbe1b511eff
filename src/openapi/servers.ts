import { Failure } from "../diagnostics/failure.ts";
import { isVersion2, type Operation } from "./operations.ts";
import { placeholder } from "./parameters.ts";
import { listOf, type Node, nodeOf, textOf, textsOf, wordOf } from "./tree.ts";

/** Where the document says an operation is served, with variables at their defaults. It may be relative. */
export function declaredServer(document: Node, { node, item }: Operation): string {
  if (isVersion2(document)) return version2Server(document, textsOf(node.schemes ?? document.schemes));
  const server = nodeOf([node, item, document].map(({ servers }) => listOf(servers)[0]).find(Boolean));
  return (textOf(server.url) ?? "/").trim().replace(placeholder, (written, name: string) => {
    const variable = nodeOf(nodeOf(server.variables)[name]);
    return wordOf(variable.default ?? listOf(variable.enum)[0] ?? written).trim();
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
