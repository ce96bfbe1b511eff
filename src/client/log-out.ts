import { tokenRoutes } from "../api/routes/users.ts";
import { messageOf } from "../diagnostics/failure.ts";
import { type RemoteLogin, readLogin, removeLogin } from "./logins.ts";
import type { RequestContext } from "./request.ts";

type LogoutContext = RequestContext & { profile: string };

const patience = { timeoutMs: 10_000 };

/** Removes a profile's login, and ends its token if single sign-on made it. Returns whether there was a login. */
export async function logOut(context: LogoutContext): Promise<boolean> {
  const { profile, log } = context;
  // A damaged login is removed too.
  const login = await Promise.try(readLogin, profile).catch(() => undefined);
  const wasThere = await removeLogin(profile);
  // A pasted token may be in use elsewhere.
  if (login?.target === "hub" && login.method === "browser") {
    await endToken(login, context).catch((error) =>
      log.warn(`Could not revoke the login's token at ${login.origin}: ${messageOf(error)}`),
    );
  }
  return wasThere;
}

async function endToken(login: RemoteLogin, context: LogoutContext): Promise<void> {
  const { send } = (await import("./remote.ts")).remoteClient(login, context);
  const query = { user: login.identity };
  const tokens = await send(tokenRoutes.list, { query }, patience);
  const name = tokens.find(({ isCurrent }) => isCurrent)?.name ?? "";
  const madeWithIt = tokens.filter(({ madeWith }) => madeWith === name).map((token) => `'${token.name}'`);
  if (madeWithIt.length === 0) return void (await send(tokenRoutes.revoke, { params: { name }, query }, patience));
  // Revoking it would end those too. Rotating ends only this one, since nobody keeps its replacement.
  await send(tokenRoutes.rotate, { params: { name }, query }, patience);
  context.log.warn(
    `The tokens made with this login still work: ${madeWithIt.join(", ")}. Revoke '${name}' to end them.`,
  );
}
