import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../diagnostics/failure.ts";
import { privateDirectory, uipHome } from "../files/home.ts";
import { writeAtomically } from "../files/write.ts";

export type Login = EmbeddedLogin | RemoteLogin;

interface BaseLogin {
  organization: string;
  organizationId?: string;
  /** Missing after a sign-in to an organization with several tenants, until one is chosen. */
  tenant?: string;
  tenantId?: string;
  /** The name of the user or application. */
  identity?: string;
  /** The default folder's key or path. */
  folder?: string;
}

interface EmbeddedLogin extends BaseLogin {
  method: "local";
  target: "hub";
  origin?: undefined;
}

export interface RemoteLogin extends BaseLogin {
  method: "token" | "application" | "browser" | "environment";
  target: "hub" | "uipath";
  origin: string;
  token: AccessToken;
  /** The token request that renews `token`, with the client's id and secret. */
  renewal?: Record<string, string>;
}

export interface AccessToken {
  value: string;
  /** In milliseconds since the epoch, where known. */
  issuedAt?: number;
  expiresAt?: number;
}

export const localLogin: EmbeddedLogin = { method: "local", target: "hub", organization: "local", tenant: "default" };

const loginsDirectory = (): string => join(uipHome(), "logins");

export function loginPath(profile: string): string {
  if (!/^[\w.-]{1,100}$/.test(profile)) {
    throw new Failure("invalid_argument", `'${profile}' cannot be the name of a profile.`, {
      instructions: "Use up to 100 letters, digits, '.', '_' and '-'.",
    });
  }
  return join(loginsDirectory(), `${profile}.json`);
}

export function listProfiles(): string[] {
  const files = existsSync(loginsDirectory()) ? readdirSync(loginsDirectory()) : [];
  return files.flatMap((file) => /^([\w.-]+)\.json$/.exec(file)?.[1] ?? []).sort();
}

/** The saved login, if there is one. */
export function readLogin(profile: string): Login | undefined {
  const path = loginPath(profile);
  if (!existsSync(path)) return undefined;
  const login = parseLogin(readFileSync(path, "utf8"));
  if (login) return login;
  throw new Failure("configuration_error", `The login in ${path} is damaged.`, {
    instructions: `Log in again with '${uipFor(profile, "login")}', which replaces it.`,
  });
}

export function requireLogin(profile: string): Login {
  const login = readLogin(profile);
  if (login) return login;
  const message = profile === "default" ? "Not logged in." : `Not logged in with the profile '${profile}'.`;
  throw new Failure("unauthenticated", message, { instructions: waysToLogIn(profile) });
}

/** Whether the environment supplies the login. An explicit --profile takes precedence. */
export function usesEnvironment(profile: string): boolean {
  return profile === "default" && process.env.UIPATH_CLI_ENABLE_ENV_AUTH?.trim().toLowerCase() === "true";
}

/** Replaces a profile's login. Logging in to the same tenant again keeps the default folder. */
export function saveLogin(profile: string, login: Login): Promise<Login> {
  return locked(profile, (path) => {
    const old = existsSync(path) ? parseLogin(readFileSync(path, "utf8")) : undefined;
    const sameTenant = old && sameOrganization(old, login) && old.tenant === login.tenant;
    return write(path, { ...login, folder: sameTenant ? old.folder : undefined });
  });
}

export function saveLocalLogin(profile: string): Promise<Login> {
  return saveLogin(profile, localLogin);
}

/** Reads, changes and saves a login while no other process can, so that a rotated refresh token is never lost. */
export async function changeLogin<Changed extends Login>(
  profile: string,
  change: (login: Login) => Changed | Promise<Changed>,
): Promise<Changed> {
  requireLogin(profile);
  return locked(profile, async (path) => write(path, await change(requireLogin(profile))));
}

export async function setDefaultFolder(profile: string, folder: string | undefined): Promise<void> {
  if (usesEnvironment(profile)) {
    throw new Failure("configuration_error", "A login from the environment keeps no default folder.", {
      instructions: "Set UIPATH_FOLDER_KEY or UIPATH_FOLDER_PATH instead.",
    });
  }
  await changeLogin(profile, (login) => ({ ...login, folder }));
}

/** Returns whether there was a login to remove. */
export async function removeLogin(profile: string): Promise<boolean> {
  if (!existsSync(loginPath(profile))) return false;
  await locked(profile, (path) => rmSync(path, { force: true }));
  return true;
}

export function sameOrganization(a: Login, b: Login): boolean {
  return a.origin === b.origin && a.organization === b.organization;
}

/** A command line to suggest, carrying the profile along. */
export function uipFor(profile: string, command: string): string {
  return profile === "default" ? `uip ${command}` : `uip ${command} --profile ${profile}`;
}

export function waysToLogIn(profile: string): string {
  return [
    `Run '${uipFor(profile, "login --local")}' to use the hub built into uip.`,
    `For another hub, or a UiPath personal access token: '${uipFor(profile, "login --authority <url> --token env.NAME")}'.`,
    "At a hub with single sign-on, leave out --token.",
    `For a UiPath external application: '${uipFor(profile, "login --client-id <id> --client-secret env.NAME")}';`,
    "without the secret, it signs in through a browser. For UiPath, add --organization and --tenant.",
    "Or set UIPATH_CLI_ENABLE_ENV_AUTH=true, UIPATH_URL and UIPATH_CLI_AUTH_TOKEN.",
  ].join(" ");
}

async function locked<Result>(profile: string, action: (path: string) => Result | Promise<Result>): Promise<Result> {
  const path = loginPath(profile);
  const { withLock } = await import("../files/lock.ts");
  return withLock(join(privateDirectory(loginsDirectory()), `${profile}.lock`), () => action(path));
}

function write<Saved extends Login>(path: string, login: Saved): Saved {
  writeAtomically(path, `${JSON.stringify(login, null, 2)}\n`);
  return login;
}

function parseLogin(text: string): Login | undefined {
  try {
    const login = JSON.parse(text) as Login;
    return login.method === "local" || (URL.canParse(login.origin) && login.token.value) ? login : undefined;
  } catch {
    return undefined;
  }
}
