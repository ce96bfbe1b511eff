import type * as v from "valibot";
import { Failure } from "../diagnostics/failure.ts";

/**
 * Who may use a route. `user` (which lets readers in too) and `editor` are roles in the folder that the request
 * concerns: the one that holds what `about` names, else the one in the folder header.
 */
export type Access = "signed-in" | "user" | "editor" | "admin";

/** Whether UiPath serves a route. `confirmed`: public material shows it. `inferred`: our best guess. `hub`: only a hub has it. */
export type Evidence = "confirmed" | "inferred" | "hub";

export interface Route<Path extends string = string, Body = unknown, Query = unknown, Reply = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Below `/<organization>/<tenant>`, with parameters in braces. */
  path: Path;
  evidence: Evidence;
  access: Access;
  /** A `user` route that is closed to readers. */
  acts?: true;
  /** What the path's first parameter identifies, where that decides the folder. */
  about?: "folder" | "asset" | "process" | "job" | "connection" | "approval";
  /** With no folder header, the route covers every folder where the caller has the role. */
  anyFolder?: true;
  body?: v.GenericSchema<Body, unknown>;
  query?: v.GenericSchema<Query, unknown>;
  /** The status of a success with a body, if not 200. */
  status?: 201 | 202;
  /** Carries the reply's type; it has no value. */
  reply?: Reply;
}

/** What a client passes to make a request. */
export type RouteInput<R extends Route> = {
  folderKey?: string;
  /** The `etag` that was read; the write fails as `stale` if the resource has changed since. */
  ifMatch?: string;
} & ([ParameterNames<R["path"]>] extends [never] ? unknown : { params: RouteParams<R> }) &
  (R extends { body: v.GenericSchema } ? { body: v.InferInput<R["body"]> } : unknown) &
  (R extends { query: v.GenericSchema } ? { query?: v.InferInput<R["query"]> } : unknown);

export type RouteParams<R extends Route> = Record<ParameterNames<R["path"]>, string>;

export type RouteReply<R extends Route> = R extends { reply: infer Reply } ? Reply : undefined;

type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;

/** The one organization and tenant that a hub has. */
export const hubOrganization = "local";
export const hubTenant = "default";

export const agentHub = "/agenthub_";
export const orchestrator = "/orchestrator_";
/** The routes that only a hub has. */
export const hubApi = "/hub_/api";
/** The namespace of Orchestrator's OData functions. */
export const OData = "UiPath.Server.Configuration.OData";

/** Where the hub receives the redirect that ends a sign-in, below its public URL. */
export const signInRedirectPath = "/oauth/callback";

/** Where the hub serves its client ID metadata document. That URL is its client id. */
export const clientDocumentPath = "/client-metadata.json";

/** Where replicas connect to one another. */
export const replicaPath = "/.well-known/uip-replica";

/** Answered with no token at the hub's origin, which is how a login tells a hub from a UiPath tenant. */
export const hubDiscoveryPath = "/.well-known/uip-hub";

export const folderKeyHeader = "x-uipath-folderkey";

export function defineRoutes<const Table extends Record<string, Route>>(table: Table): Table {
  return table;
}

/** States a route's reply type: `reply: replyOf<Server[]>()`. */
export function replyOf<Reply>(): Reply {
  return undefined as Reply;
}

export interface WireRequest {
  method: Route["method"];
  /** With the query, below `/<organization>/<tenant>`. */
  path: string;
  headers: Record<string, string>;
  body?: string;
}

export function toWireRequest<R extends Route>(route: R, input: RouteInput<R>): WireRequest {
  const { params, query, body, folderKey, ifMatch } = input as RouteInput<Route> & {
    params?: Record<string, string>;
    query?: Record<string, unknown>;
    body?: unknown;
  };
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => encodeSegment(params?.[name] ?? ""));
  const search = Object.entries(query ?? {})
    .flatMap(([name, value]) => (value === undefined ? [] : [value].flat().map((one) => [name, String(one)] as const)))
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join("&");
  return {
    method: route.method,
    path: search ? `${path}?${search}` : path,
    headers: {
      accept: "application/json",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(folderKey && { [folderKeyHeader]: folderKey }),
      ...(ifMatch && { "if-match": ifMatch }),
    },
    body: body === undefined ? undefined : JSON.stringify(body),
  };
}

function encodeSegment(value: string): string {
  // URLs collapse "", "." and ".." however they are escaped, which would send the request to another route.
  if (!/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
  throw new Failure("not_found", value ? `Nothing is named '${value}'.` : "The name is empty.", {
    instructions: "Check the name, and any variable that it comes from.",
  });
}
