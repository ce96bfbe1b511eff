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
    const name = schema.get("x-mcp-header")?.string;
    if (name && /^[\w!#$%&'*+.^`|~-]+$/.test(name)) headers[`mcp-param-${name}`] = value.string ?? value.text;
    for (const [key, property] of schema.get("properties")?.members ?? []) collect(property, value.get(key));
  };
  if (tool?.text.includes("x-mcp-header")) collect(tool.get("inputSchema"), params.get("arguments"));
  return headers;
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
