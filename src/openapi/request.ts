import { invalidField } from "../diagnostics/failure.ts";
import { encodeBody } from "./encode-body.ts";
import { placeholder } from "./parameters.ts";
import type { ParameterLocation, ParameterPlan, Plan } from "./plan.ts";
import { type Escape, percentEncode, toPairs, toPathOrHeader, verbatim } from "./styles.ts";

export interface ApiRequest {
  url: URL;
  method: string;
  headers: Headers;
  body?: string | Uint8Array<ArrayBuffer>;
}

type ParameterValue = ParameterPlan & { value: unknown };

/**
 * For `allowReserved`. `&`, `#` and `+` stay escaped: they would start a parameter, end the query or become a space.
 */
const keepingReserved: Escape = (text) =>
  percentEncode(text).replace(/%(2[1478-9ACF]|3[ABDF]|40|5[BD])/g, (escaped) => decodeURIComponent(escaped));

/** The request for arguments that fit the tool's schema. */
export function buildRequest(plan: Plan, args: Record<string, unknown>): ApiRequest {
  const given = (place: ParameterLocation): ParameterValue[] =>
    plan.parameters
      .filter((parameter) => parameter.in === place)
      .map((one) => ({ ...one, value: Object.hasOwn(args, one.argument) ? args[one.argument] : one.default }))
      .filter(({ value }) => value !== undefined);
  const pairs = (place: ParameterLocation): string[] =>
    given(place)
      .flatMap((one) => toPairs(one.name, one.value, one, one.allowReserved ? keepingReserved : percentEncode))
      // Some OData servers look for $filter before they decode it.
      .map(([name, value]) => `${name.replace(/^%24/, "$")}=${value}`);

  const url = new URL(plan.baseUrl);
  const [path = "", fixedQuery = ""] = plan.path.split(/\?(.*)/s);
  const inPath = given("path");
  const segments = path.split(/\/(?![^{}]*\})/).map((segment) => fillSegment(segment, inPath));
  url.pathname = url.pathname.replace(/\/$/, "") + segments.join("/");
  url.search = [url.search.slice(1), fill(fixedQuery, inPath), ...pairs("query")].filter(Boolean).join("&");
  url.hash = "";

  const headers = new Headers(given("header").map((one): [string, string] => [one.name, headerValue(one)]));
  const cookies = pairs("cookie").join("; ");
  if (cookies) headers.set("cookie", cookies);
  if (plan.accept) headers.set("accept", plan.accept);
  const body = plan.body && encodeBody(plan.body, args);
  if (body) headers.set("content-type", body.mediaType);
  return { url, method: plan.method, headers, body: body?.content };
}

function fillSegment(template: string, parameters: ParameterValue[]): string {
  const segment = fill(template, parameters);
  // However they are escaped, these would make the request go to another path.
  if (segment !== template && /^\.{0,2}$/.test(segment)) {
    const culprit = parameters.find(({ name }) => template.includes(`{${name}}`));
    throw invalidField(culprit?.argument ?? template, "is part of the path, so it cannot be empty, '.' or '..'.");
  }
  return segment;
}

function fill(template: string, parameters: ParameterValue[]): string {
  return template.replace(placeholder, (written, name: string, at: number) => {
    const parameter = parameters.find((one) => one.name === name);
    if (!parameter) return written;
    // In OData's Items('{key}'), a quote would end the string unless it is doubled.
    const quoted = template[at - 1] === "'" && template[at + written.length] === "'";
    const encode: Escape = quoted ? (text) => percentEncode(text.replaceAll("'", "''")) : percentEncode;
    return toPathOrHeader(name, parameter.value, parameter, encode);
  });
}

function headerValue(parameter: ParameterValue): string {
  const text = toPathOrHeader(parameter.name, parameter.value, parameter, verbatim);
  if (parameter.style === "json") {
    return text.replace(/[^ -~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }
  if (/[^\t -~]/.test(text)) {
    throw invalidField(parameter.argument, "is sent as a header, so it must be one line of ASCII text.");
  }
  return text;
}
