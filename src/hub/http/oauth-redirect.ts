import { Failure } from "../../diagnostics/failure.ts";
import { noticePage } from "../../net/notice-page.ts";
import { requireCaller } from "../access/caller.ts";
import { finishSignIn } from "../connections/sign-in.ts";
import type { Hub } from "../hub.ts";

/** Where an OAuth server sends the browser. It takes no token: the state in the query is the proof. */
export async function takeRedirect(hub: Hub, request: Request): Promise<Response> {
  // A HEAD from a link checker must not use up the sign-in.
  if (request.method !== "GET") return new Response(null, { status: 405, headers: { allow: "GET" } });
  try {
    const { name, isPersonal, ownerId } = await finishSignIn(hub, new URL(request.url).searchParams);
    // Someone who was sent the link should learn whom they have let in.
    const users = isPersonal
      ? `${(await requireCaller(hub.store, { userId: ownerId })).userName} alone`
      : "everyone who may call its server";
    return noticePage(
      200,
      `Signed in. The connection '${name}' now acts as you, for ${users}. You can close this tab.`,
    );
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return noticePage(400, error.message);
  }
}
