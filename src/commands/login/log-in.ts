import { openBrowser } from "../../children/browser.ts";
import type { Invocation, Outcome } from "../../cli/command.ts";
import { missingInput } from "../../cli/input.ts";
import { secretValue } from "../../cli/secret-value.ts";
import { identifyServer, parseAuthority } from "../../client/authority.ts";
import { pastedToken } from "../../client/claims.ts";
import {
  type Login,
  loginPath,
  saveLocalLogin,
  saveLogin,
  uipFor,
  usesEnvironment,
  waysToLogIn,
} from "../../client/logins.ts";
import { isLoopbackUrl } from "../../client/network.ts";
import { type Credentials, signIn } from "../../client/sign-in.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { openLocalHub } from "../scope/connect.ts";
import { describeLogin } from "./describe.ts";
import { type LoginArgs, usesSso } from "./flags.ts";

type FlagName = keyof LoginArgs;

const locationFlags: FlagName[] = ["authority", "organization", "tenant"];

/** The flag that picks each way of logging in, with the others that go with it. The first one given decides. */
const methods: [FlagName, FlagName[]][] = [
  ["local", []],
  ["token", locationFlags],
  ["client-secret", [...locationFlags, "client-id", "scope"]],
  ["client-assertion", [...locationFlags, "client-id", "scope"]],
  ["client-id", [...locationFlags, "scope", "browser", "redirect-uri"]],
];

export async function logIn(invocation: Invocation<LoginArgs>): Promise<Outcome> {
  const { args, profile, log } = invocation;
  checkCombination(args, profile);
  // Throws for a bad profile name, before the user signs in.
  loginPath(profile);
  if (usesEnvironment(profile)) log.warn("Commands ignore this login while UIPATH_CLI_ENABLE_ENV_AUTH is true.");
  if (args.local) {
    const { directory, created } = await openLocalHub(invocation, { create: true });
    return outcomeOf(await saveLocalLogin(profile), profile, { Directory: directory, Created: created });
  }
  const authority = parseAuthority(
    args.authority ?? (process.env.UIPATH_URL || "https://cloud.uipath.com"),
    args.authority === undefined ? "UIPATH_URL" : "--authority",
  );
  const credentials = await credentialsIn(invocation);
  const url = new URL(authority.origin);
  if (url.protocol === "http:" && !isLoopbackUrl(url))
    log.warn(`Credentials travel to ${url.host} unencrypted: prefer https.`);
  const server = await identifyServer(authority, args, invocation);
  if (credentials.method === "sso" && server.target !== "hub") throw noMethod(profile);
  const login = await signIn(server, credentials, invocation);
  return outcomeOf(await saveLogin(profile, login), profile);
}

function checkCombination(args: LoginArgs, profile: string): void {
  const given = (Object.keys(args) as FlagName[]).filter((name) => args[name] !== undefined);
  const [method, allowed = []] = methods.find(([name]) => given.includes(name) && args[name] !== false) ?? [];
  const conflicting = method && given.find((name) => name !== method && !allowed.includes(name));
  if (!conflicting) return;
  const spelled = args[conflicting] === false ? `no-${conflicting}` : conflicting;
  throw new Failure("invalid_argument", `--${method} cannot be combined with --${spelled}.`, {
    reason: "ConflictingInput",
    instructions: waysToLogIn(profile),
  });
}

async function credentialsIn({ args, profile, tell }: Invocation<LoginArgs>): Promise<Credentials> {
  const read = async (
    name: "token" | "client-id" | "client-secret" | "client-assertion",
  ): Promise<string | undefined> =>
    args[name] === undefined ? undefined : (await secretValue(args[name], `--${name}`)).trim();
  const token = await read("token");
  if (token !== undefined) return { method: "token", token: pastedToken(token, "--token") };
  const show = (url: URL): void => {
    tell(`Sign in at this address, in a browser on this machine:\n${url}`);
    if (args.browser !== false) openBrowser(url);
  };
  const clientId = await read("client-id");
  if (clientId === undefined) {
    if (!usesSso(args)) throw noMethod(profile);
    return { method: "sso", show };
  }
  const { scope = "OR.Default", "redirect-uri": redirectUri = "http://localhost:8104/oidc/login" } = args;
  const [secret, assertion] = [await read("client-secret"), await read("client-assertion")];
  if ((secret ?? assertion) !== undefined) return { method: "application", clientId, scope, secret, assertion };
  const scopes = new Set([...scope.trim().split(/\s+/), "offline_access"]);
  return { method: "browser", clientId, scope: [...scopes].join(" "), redirectUri, show };
}

function noMethod(profile: string): Failure {
  return missingInput("Say how to log in, with --local, --token or --client-id.", waysToLogIn(profile));
}

function outcomeOf(login: Login, profile: string, more?: object): Outcome {
  return { data: { ...describeLogin(login, profile), ...more }, instructions: nextStep(login, profile) };
}

function nextStep({ tenant, folder, method }: Login, profile: string): string | undefined {
  if (tenant === undefined) {
    return `Choose a tenant from '${uipFor(profile, "login tenant list")}' with '${uipFor(profile, "login tenant set <name>")}'.`;
  }
  if (folder !== undefined) return undefined;
  return `To leave out --folder-path from now on, run '${uipFor(profile, `config set folder ${method === "local" ? "Shared" : "<path>"}`)}'.`;
}
