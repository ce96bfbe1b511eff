// Modern HTTP requests repeat parts of their body in headers, so that proxies can route without parsing.

import type { Json } from "./json.ts";

const namedBy = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);

const annotation = "x-mcp-header";
const headerToken = /^[\w!#$%&'*+.^`|~-]+$/;
/** Keywords that hold data, and keywords that hold schemas by name. A key inside either is not an annotation. */
const dataKeywords = ["const", "default", "enum", "examples"];
const namingKeywords = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

const wrapped = /^=\?base64\?(.*)\?=$/;
const base64 = /^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

/** The tool, prompt, resource or task that a request is about. */
export function subjectOf(method: string, params: Json): string | undefined {
  const member = namedBy.get(method);
  return member && params.get(member)?.string;
}

export function routingHeaders(method: string, params: Json): Record<string, string> {
  const subject = subjectOf(method, params);
  return subject === undefined ? { "mcp-method": method } : { "mcp-method": method, "mcp-name": subject };
}

/** The arguments that a tool's schema marks with `x-mcp-header`. */
export function argumentHeaders(tool: Json | undefined, params: Json): Record<string, string> {
  const headers: Record<string, string> = {};
  const collect = (schema: Json | undefined, value: Json | undefined): void => {
    if (!schema || !value || value.text === "null") return;
    const name = schema.get(annotation)?.string;
    if (name && headerToken.test(name)) headers[`mcp-param-${name}`] = value.string ?? value.text;
    for (const [key, property] of schema.get("properties")?.members ?? []) collect(property, value.get(key));
  };
  if (tool?.text.includes(annotation)) collect(tool.get("inputSchema"), params.get("arguments"));
  return headers;
}

/** Why a tool's `x-mcp-header` annotations are invalid, if they are. An HTTP client must not list or call such a tool. */
export function annotationProblem(tool: Json): string | undefined {
  const taken = new Set<string>();
  const check = (schema: Json, place: "root" | "property" | "elsewhere"): string | undefined => {
    if (!schema.text.includes(annotation)) return undefined;
    const marked = schema.get(annotation);
    if (marked) {
      const name = marked.string?.toLowerCase() ?? "";
      const problem = (rule: string): string => `${annotation} ${marked.text.slice(0, 80)} ${rule}`;
      if (!headerToken.test(name)) return problem("is not a header name");
      if (place !== "property" || !isHeaderType(schema))
        return problem("is not on a string, integer or boolean property");
      if (taken.has(name)) return problem("is used twice");
      taken.add(name);
    }
    for (const [keyword, value] of schema.members) {
      if (dataKeywords.includes(keyword)) continue;
      const children = namingKeywords.includes(keyword)
        ? value.members.values()
        : value.isArray
          ? value.items
          : [value];
      for (const child of children) {
        const problem = check(child, keyword === "properties" && place !== "elsewhere" ? "property" : "elsewhere");
        if (problem) return problem;
      }
    }
    return undefined;
  };
  const inputSchema = tool.get("inputSchema");
  return inputSchema && check(inputSchema, "root");
}

/** An optional argument may also be null, which generators write as a list of types or as `anyOf`. */
function isHeaderType(schema: Json): boolean {
  const types = [schema, ...(schema.get("anyOf")?.items ?? [])]
    .flatMap((one) => one.get("type") ?? [])
    .flatMap((type) => (type.isArray ? type.items : type))
    .filter((type) => type.string !== "null");
  return types.length > 0 && types.every((type) => ["string", "integer", "boolean"].includes(type.string ?? ""));
}

export function encodeHeaders(headers: Record<string, string>): Record<string, string> {
  const encode = (value: string): string =>
    /^[ -~]*$/.test(value) && value === value.trim() && !wrapped.test(value)
      ? value
      : `=?base64?${Buffer.from(value).toString("base64")}?=`;
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, encode(value)]));
}

/** The first of the expected headers that is missing or says something else. */
export function mismatchedHeader(headers: Headers, expected: Record<string, string>): string | undefined {
  return Object.keys(expected).find((name) => {
    const given = decode(headers.get(name));
    const isInteger = /^-?\d+\.0+$/.test(given ?? "") || /^-?\d+\.0+$/.test(expected[name] ?? "");
    return given !== expected[name] && !(isInteger && given && Number(given) === Number(expected[name]));
  });
}

function decode(header: string | null): string | undefined {
  const encoded = header === null ? undefined : wrapped.exec(header)?.[1];
  if (encoded === undefined) return header ?? undefined;
  return base64.test(encoded) ? Buffer.from(encoded, "base64").toString() : undefined;
}
