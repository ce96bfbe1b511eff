import { type Login, requireLogin, usesEnvironment } from "./logins.ts";
import type { RequestContext } from "./request.ts";

/** The login that commands run with. */
export async function currentLogin({ profile, ...context }: RequestContext & { profile: string }): Promise<Login> {
  if (!usesEnvironment(profile)) return requireLogin(profile);
  const { environmentLogin } = await import("./environment-login.ts");
  return environmentLogin(context);
}
