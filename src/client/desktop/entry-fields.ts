import * as v from "valibot";
import { splitArguments } from "../../api/arguments.ts";
import { validate } from "../../api/schema.ts";
import { isRecord, scalarText } from "../../formats/json.ts";

// Clients have many spellings for the same few things.

type WrittenPairs = Record<string, string | null>;

/** An entry in one spelling. Its placeholders are not filled in yet. */
export interface EntryFields {
  /** For a remote server. */
  url?: string;
  headers: WrittenPairs;
  /** The variable that holds each of these headers. */
  headerVariables: Record<string, string>;
  bearerVariable?: string;
  /** The program and its arguments. */
  words: string[];
  env: WrittenPairs;
  /** Variables that the client passes on from its own environment. */
  passedVariables: string[];
  envFile?: string;
  cwd?: string;
  allowedTools?: string[];
  deniedTools: string[];
  oauth: OAuthFields;
  /** Why it must not be imported. */
  obstacle?: string;
  /** The fields that a hub has no use for. */
  leftOut: string[];
}

export type OAuthFields = Partial<Record<keyof typeof oauthSpellings, string>>;

const scalar = v.pipe(v.unknown(), v.transform(scalarText), v.string("must be text."));
const optionalText = v.nullish(v.string());
const flag = v.nullish(v.boolean());
const pairs = v.nullish(v.record(v.string(), v.nullable(scalar)), {});
const names = v.nullish(v.array(v.string()));

const common = {
  type: optionalText,
  enabled: flag,
  disabled: flag,
  sandboxEnabled: flag,
  includeTools: names,
  enabled_tools: names,
  enabledTools: names,
  excludeTools: names,
  disabled_tools: names,
  disabledTools: names,
};
const local = {
  command: v.nullish(v.union([v.string(), v.array(scalar)], "must be text, or an array of words.")),
  args: v.nullish(v.array(scalar), []),
  env: pairs,
  environment: pairs,
  env_vars: v.nullish(v.array(v.union([v.string(), v.object({ name: v.string() })])), []),
  envFile: optionalText,
  cwd: optionalText,
};
const remote = {
  url: optionalText,
  httpUrl: optionalText,
  serverUrl: optionalText,
  headers: pairs,
  http_headers: pairs,
  env_http_headers: v.nullish(v.record(v.string(), v.string()), {}),
  bearer_token_env_var: optionalText,
  headersHelper: optionalText,
  http_headers_helper: v.optional(v.unknown()),
};
const entrySchema = v.object({ ...common, ...local, ...remote });

type Written = v.InferOutput<typeof entrySchema>;

/** Where an entry may have each setting. */
const oauthSpellings = {
  clientId: ["oauth.clientId", "oauth.client_id", "auth.CLIENT_ID", "oauthClientId"],
  clientSecret: ["oauth.clientSecret", "oauth.client_secret", "auth.CLIENT_SECRET"],
  scope: ["oauth.scopes", "oauth.scope", "auth.scopes", "scopes"],
  redirectUri: ["oauth.redirectUri", "oauth.redirect_uri"],
  callbackPort: ["oauth.callbackPort", "oauth.callback_port"],
  authorizationUrl: ["oauth.authorizationUrl"],
  tokenUrl: ["oauth.tokenUrl"],
  resource: ["oauth_resource", "oauth.resource"],
  issuer: ["oauth.issuer"],
};

export function readFields(entry: Record<string, unknown>): EntryFields {
  // Zed once had the whole launch under `command`.
  const { path, ...launch } = isRecord(entry.command) ? entry.command : {};
  const written = validate(entrySchema, path ? { ...entry, ...launch, command: path } : entry);
  const words = commandWords(written);
  const address = written.httpUrl ?? written.serverUrl ?? written.url ?? undefined;
  const url = words.length === 0 || !["stdio", "local"].includes(written.type ?? "stdio") ? address : undefined;
  // Copilot's `tools` is an allow list. Codex's is a table of settings.
  const tools = isRecord(entry.tools) ? undefined : validate(v.object({ tools: names }), entry).tools;
  const [allowed, ...alsoAllowed] = [written.includeTools, written.enabled_tools, written.enabledTools, tools].flatMap(
    (list) => (list && !list.includes("*") ? [list.map(toolName)] : []),
  );
  const denied = [written.excludeTools, written.disabled_tools, written.disabledTools].flatMap((list) => list ?? []);

  const paths = fieldPaths(entry);
  const used = [
    ...Object.keys({ ...common, ...(url ? remote : local) }),
    ...(url ? Object.values(oauthSpellings).flat() : []),
    ...(tools ? ["tools"] : []),
  ];
  return {
    url,
    headers: { ...written.headers, ...written.http_headers },
    headerVariables: written.env_http_headers,
    bearerVariable: written.bearer_token_env_var ?? undefined,
    words,
    env: { ...written.env, ...written.environment },
    passedVariables: written.env_vars.map((variable) => (typeof variable === "string" ? variable : variable.name)),
    envFile: written.envFile ?? undefined,
    cwd: written.cwd ?? undefined,
    allowedTools: allowed?.filter((tool) => alsoAllowed.every((list) => list.includes(tool))),
    deniedTools: denied.map(toolName),
    oauth: oauthFields(paths),
    obstacle: obstacleIn(written, words.length > 0 || !!url),
    leftOut: [...paths.keys()].filter((field) => !used.includes(field)),
  };
}

/** Gemini lets a name be followed by arguments in brackets. */
function toolName(rule: string): string {
  return rule.replace(/\(.*/s, "");
}

function obstacleIn(written: Written, isComplete: boolean): string | undefined {
  if (written.disabled || written.enabled === false) return "It is disabled in the config.";
  if (written.sandboxEnabled) return "It runs in VS Code's sandbox, and a hub would run it without one.";
  if (written.headersHelper || written.http_headers_helper) {
    const field = written.headersHelper ? "headersHelper" : "http_headers_helper";
    return `Its headers come from a program (${field}), which a hub cannot run.`;
  }
  return isComplete ? undefined : "It has neither a command nor a url.";
}

/** Cursor takes a whole command line as the command. A path with spaces in it is not one. */
function commandWords({ command, args }: Written): string[] {
  if (!command) return [];
  if (Array.isArray(command)) return [...command, ...args];
  const isLine = args.length === 0 && /^[\w.-]+\s/.test(command);
  return (isLine && splitArguments(command)) || [command, ...args];
}

/** The entry's fields, with those inside `oauth` and `auth` as `oauth.clientId`. */
function fieldPaths(entry: Record<string, unknown>): Map<string, unknown> {
  return new Map(
    Object.entries(entry).flatMap(([field, value]): [string, unknown][] =>
      /^o?auth$/.test(field) && isRecord(value)
        ? Object.entries(value).map(([inner, member]) => [`${field}.${inner}`, member])
        : [[field, value]],
    ),
  );
}

function oauthFields(paths: Map<string, unknown>): OAuthFields {
  return Object.fromEntries(
    Object.entries(oauthSpellings).flatMap(([setting, spellings]) => {
      const value = spellings.map((path) => paths.get(path)).find(Boolean);
      const text = Array.isArray(value) ? value.join(" ") : scalarText(value)?.trim();
      return value && text ? [[setting, text]] : [];
    }),
  );
}
