import { invalidField } from "../diagnostics/failure.ts";
import { mask } from "../diagnostics/scrub.ts";
import { percentDecoded } from "../formats/text.ts";
import { pairFields, referencedAsset, type SettingsWithAssets, urlFields } from "./asset-references.ts";
import { holdsCredential, webhookSecretStart } from "./credentials.ts";

/** The settings of a server, process or agent that can hold secrets. */
export interface SettingsWithSecrets extends SettingsWithAssets {
  uri?: string;
  swaggerUrl?: string;
  baseUrl?: string;
  agentCardUrl?: string;
  agentCardJson?: string;
  guardrails?: { url?: string }[];
}

interface Secret {
  /** The payload field that holds it. */
  field: string;
  /** Where in that field it is. It identifies the secret across versions of the settings. */
  place: string;
  value: string;
}

export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2");
  return (
    /secret|token|key|pass|pwd|auth|credential|cookie|session|dsn/i.test(name) || /(^|[^a-z])pat($|[^a-z])/i.test(words)
  );
}

/** Some servers take their settings in one value: as JSON, perhaps encoded twice, or as `Server=db;Password=…`. */
function containsSecret(value: string): boolean {
  const isConnectionString = value.includes(";") && !value.includes("://");
  const names = [
    ...value.matchAll(/"([\w.-]+)\\*"\s*:\s*\\*"(?!\\*"\s*[,}])/g),
    ...(isConnectionString ? value.matchAll(/(?:^|;)([\w ]+)=[^;]/g) : []),
  ];
  return names.some(([, name = ""]) => isSecretName(name));
}

export function maskSecrets<Settings extends SettingsWithSecrets>(settings: Settings): Settings {
  return mapSecrets(settings, () => mask);
}

export function secretsIn(settings: SettingsWithSecrets): Secret[] {
  const secrets: Secret[] = [];
  mapSecrets(settings, (secret) => {
    secrets.push(secret);
    return secret.value;
  });
  return secrets;
}

/** Replaces each `****` with the stored secret, and refuses one for which none is stored. */
export function restoreSecrets<Settings extends SettingsWithSecrets>(
  given: Settings,
  stored: SettingsWithSecrets | undefined,
): Settings {
  const kept = secretsIn(stored ?? {});
  return mapSecrets(given, ({ field, place, value }) => {
    if (value !== mask) return value;
    const secret = kept.find((candidate) => candidate.field === field && candidate.place === place);
    if (secret) return secret.value;
    throw invalidField(
      field,
      `${place} is ${mask}, but there is no stored secret that it can keep.`,
      "Give the real value.",
    );
  });
}

/** The secrets of `before` that `after` neither keeps nor replaces. Either may be masked. */
export function droppedSecrets(before: SettingsWithSecrets, after: SettingsWithSecrets): Secret[] {
  const remaining = new Set<string>();
  // A password for another host replaces the old one too.
  const slot = ({ field, place }: Secret): string => `${field} ${place.replace(/ for \S+/, "")}`.toLowerCase();
  walk(after, (secret) => {
    // An empty value, as an unset shell variable gives, replaces nothing.
    if (secret.value !== "") remaining.add(slot(secret));
    return secret.value;
  });
  return secretsIn(before).filter((secret) => !remaining.has(slot(secret)));
}

/** Replaces each secret. An asset reference is not one: it is shown as written. */
function mapSecrets<Settings extends SettingsWithSecrets>(
  settings: Settings,
  map: (secret: Secret) => string,
): Settings {
  return walk(settings, (secret) =>
    secret.value === "" || referencedAsset(secret.value) ? secret.value : map(secret),
  );
}

type Visit = (place: string, value: string) => string;

function walk<Settings extends SettingsWithSecrets>(settings: Settings, map: (secret: Secret) => string): Settings {
  const mapped = { ...settings };
  const visitor = (field: string): Visit => {
    const seen = new Map<string, number>();
    return (place, value) => {
      const nth = (seen.get(place) ?? 0) + 1;
      seen.set(place, nth);
      return map({ field, place: nth === 1 ? place : `${place} (${nth})`, value });
    };
  };
  for (const field of urlFields) {
    const url = settings[field];
    if (url) mapped[field] = walkUrl(url, visitor(field));
  }
  if (settings.agentCardJson) {
    const visit = visitor("agentCardJson");
    mapped.agentCardJson = settings.agentCardJson.replace(/(?<="url"\s*:\s*")[^"\\]+(?=")/g, (url) =>
      walkUrl(url, visit),
    );
  }
  for (const field of pairFields) {
    const visit = visitor(field);
    const entries = Object.entries(settings[field] ?? {}).map(([name, value]) => [name, walkNamed(name, value, visit)]);
    if (settings[field]) mapped[field] = Object.fromEntries(entries);
  }
  if (settings.guardrails) {
    const visit = visitor("guardrails");
    mapped.guardrails = settings.guardrails.map((one) => (one.url ? { ...one, url: walkUrl(one.url, visit) } : one));
  }
  if (settings.arguments) mapped.arguments = walkArguments(settings.arguments, visitor("arguments"));
  return mapped;
}

function walkNamed(name: string, value: string, visit: Visit): string {
  return isSecret(name, value) ? visit(name, value) : walkValue(name, value, visit);
}

/** For a value whose name does not mark it as a secret. Of a URL, only the secret parts are visited. */
function walkValue(place: string, value: string, visit: Visit): string {
  if (urlParts.test(value)) return walkUrl(value, visit);
  return holdsCredential(value) ? visit(place, value) : value;
}

function isSecret(name: string, value: string): boolean {
  return isSecretName(name) || value === mask || containsSecret(value);
}

/** Besides `--name=value` and `--name value`, finds Docker's `-e NAME=value` and curl's `-H 'Name: value'`. */
function walkArguments(args: string[], visit: Visit): string[] {
  const walkText = (place: string, argument: string): string => {
    const [prefix, name] = /^([\w.-]+)(?:=|:(?!\/\/) *)/.exec(argument) ?? [];
    if (!prefix || !name) return walkValue(place, argument, visit);
    const value = argument.slice(prefix.length);
    const isHeader = !prefix.endsWith("=");
    // `token-server:latest` is an image, not a header.
    if (isHeader && !/^[A-Z]|^x-|^authorization$/.test(name) && !prefix.endsWith(" "))
      return walkValue(place, argument, visit);
    if (isSecret(name, value)) return prefix + visit(name, value);
    return prefix + (name.startsWith("-") ? walkText(name, value) : walkValue(name, value, visit));
  };
  return args.map((argument, index) => {
    const flag = /^--?[\w.-]+$/.exec(args[index - 1] ?? "")?.[0];
    const followsSecretFlag = flag !== undefined && isSecretName(flag) && !argument.startsWith("--");
    const isWhole = followsSecretFlag || (!/^[\w.-]+=/.test(argument) && isSecret("", argument));
    const place = flag ?? "an argument";
    return isWhole ? visit(place, argument) : walkText(place, argument);
  });
}

/** People leave `/`, `?` and `#` unescaped in passwords, so only digits before one of those are taken for a port. */
const urlParts = /^([a-z][\w+.:-]*:\/\/)(?:([^/:[]*):([^/?#]*|(?!\d+[/?#]).*?)@)?([^/?#]*)(.*)$/is;

/** Edits the text, since a URL parser would normalize it. Each `place` names the host, so no secret moves to another. */
function walkUrl(url: string, visit: Visit): string {
  const [, scheme, user, password, host, rest] = urlParts.exec(url) ?? [];
  if (!scheme || host === undefined || rest === undefined) return url;
  // The user name may itself be a key, with or without a password.
  const at = host.lastIndexOf("@");
  const hostname = host.slice(at + 1);
  const where = `for ${scheme}${host.replace(/^[^@]*@/, (name) => (looksSecret(name.slice(0, -1)) ? "" : name))}`;
  const shownUser = (name: string): string => (looksSecret(name) ? visit(`the user ${where}`, name) : name);
  const login = password === undefined ? "" : `${shownUser(user ?? "")}:${visit(`the password ${where}`, password)}@`;
  const authority = at === -1 ? host : `${shownUser(host.slice(0, at))}@${hostname}`;
  const path = /^[^?#;]*/.exec(rest)?.[0] ?? "";
  const query = rest
    .slice(path.length)
    .replace(/([?&;])([^=&;#?]+)=([^&#]*)/g, (whole, before: string, name: string, value: string) =>
      isSecretName(name) || /^sig(nature)?$/i.test(name) || looksSecret(value)
        ? `${before}${name}=${visit(`${name} ${where}`, value)}`
        : whole,
    );
  return (
    scheme + login + authority + walkPath(hostname, path, (key) => visit(`the key in the path ${where}`, key)) + query
  );
}

function walkPath(host: string, path: string, visit: (key: string) => string): string {
  const start = webhookSecretStart(host, path);
  if (start === undefined) return path.replace(/[^/]+/g, (part) => (looksSecret(part) ? visit(part) : part));
  const suffix = /\/(?:mcp|sse)$/.exec(path.slice(start))?.[0] ?? "";
  return path.slice(0, start) + visit(path.slice(start, path.length - suffix.length)) + suffix;
}

function looksSecret(partOfUrl: string): boolean {
  const text = percentDecoded(partOfUrl);
  return text === mask || holdsCredential(text) || containsSecret(text);
}

/** Text that is not validly encoded stays as it is. */

/** Whether `after` points at a scheme, host or port that `before` did not. */
export function movesOrigin(before: SettingsWithSecrets, after: SettingsWithSecrets): boolean {
  const originsOf = (settings: SettingsWithSecrets): string[] =>
    urlFields.flatMap((field) => URL.parse(settings[field] ?? "")?.origin ?? []);
  const known = originsOf(before);
  return originsOf(after).some((origin) => !known.includes(origin));
}
