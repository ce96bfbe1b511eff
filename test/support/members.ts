import { tokenRoutes, userRoutes } from "../../src/api/routes/users.ts";
import type { Site } from "./hubs.ts";

/** Adds a user with a role in Shared, and returns the way to send requests as them. */
export async function addMember({ send, as, shared }: Awaited<ReturnType<Site["open"]>>, name: string, role: string) {
  await send(userRoutes.create, { body: { name } });
  await send(userRoutes.grant, { folderKey: shared, params: { name, role } });
  return as((await send(tokenRoutes.create, { body: { name, user: name } })).token);
}

/** What a promise rejects with, or undefined. */
export const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    () => undefined,
    (error) => error,
  );
