import type * as v from "valibot";
import type { Route, RouteParams, RouteReply } from "../../../api/route.ts";
import type { Caller } from "../../access/caller.ts";
import type { StoredFolder } from "../../folders/folders.ts";
import type { Hub } from "../../hub.ts";
import { changedMeanwhile } from "../../registry/registrations.ts";
import type { Store } from "../../store/store.ts";

/** A request that has passed its route's access rule and schemas. */
export interface RouteCall<R extends Route = Route> {
  hub: Hub;
  store: Store;
  caller: Caller;
  request: Request;
  params: RouteParams<R>;
  body: R extends { body: v.GenericSchema } ? v.InferOutput<R["body"]> : undefined;
  query: R extends { query: v.GenericSchema } ? v.InferOutput<R["query"]> : undefined;
  /** The folder that the request concerns, if it names one. */
  namedFolder?: StoredFolder;
  /** The same, but throws if it names none. */
  folder(): StoredFolder;
  /** That folder or, for an `anyFolder` route with none named, all where the caller has the route's role. */
  folders(): Promise<StoredFolder[]>;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a route with no reply is served by a function that returns nothing
type Answer<Reply> = [Reply] extends [undefined] ? void : Reply | Response;

/** One handler for each route of a resource. What it returns is sent as JSON; nothing is a 204. */
export type Handlers<Table extends Record<string, Route>> = {
  [Name in keyof Table]: (call: RouteCall<Table[Name]>) => Promise<Answer<RouteReply<Table[Name]>>>;
};

export function ifMatchOf(request: Request): string | undefined {
  return request.headers.get("if-match")?.replaceAll('"', "");
}

/** Enforces a request's `If-Match`. */
export function refuseStale(request: Request, { slug, etag }: { slug: string; etag: string }): void {
  const expected = ifMatchOf(request);
  if (expected && expected !== etag) throw changedMeanwhile(slug);
}
