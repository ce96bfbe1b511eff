import { percentDecoded } from "../formats/text.ts";
import { urlFields } from "./asset-references.ts";
import { credentialsIn, holdsCredential } from "./credentials.ts";
import { isSecretName, type SettingsWithSecrets, secretsIn } from "./secrets.ts";

/** The last word of a name that is about a secret without being one, as in `KEY_FILE` or `AUTH_URL`. */
const describesSecret =
  /(?:^|[^a-z])(?:file|path|dir|directory|folder|sock|socket|url|uri|endpoint|host|domain|issuer|authority|audience|type|mode|method|provider|scopes?|name|user|username|email|realm|region)$/i;

const pathStart = /^(?:[~.]{0,2}\/|[A-Z]:\\)/;

/**
 * What to scrub from the output of a server with these settings. Masking a setting by mistake costs little, but
 * scrubbing garbles results, so this leaves out the values that only have a secret-sounding name. It adds the secrets
 * inside larger values, since a server may quote one alone.
 */
export function valuesToScrub(settings: SettingsWithSecrets): string[] {
  const values = secretsIn(settings).flatMap(({ place, value }) => {
    const parts = partsOf(place, value);
    return isOrdinary(place, value) ? parts : [value, ...parts];
  });
  return [...new Set([...values, ...basicCredentials(settings)])];
}

function isOrdinary(place: string, value: string): boolean {
  // For a secret in a URL, `place` ends in the host name, so its last word is no guide.
  if (place.includes("://") || holdsCredential(value)) return false;
  const words = place.replace(/ \(\d+\)$/, "").replace(/([a-z])([A-Z])/g, "$1 $2");
  // A key in base64 may start with a slash too, but it has no dot.
  if (pathStart.test(value)) return describesSecret.test(words) || /[\\/].*\./.test(value.slice(0, 1000));
  const looksRandom = value.split(/[^A-Za-z\d]+/).some((word) => word.length >= 16 && /\d/.test(word));
  return describesSecret.test(words) && !looksRandom;
}

function partsOf(place: string, value: string): string[] {
  const inUrl = secretsIn({ uri: value }).map((secret) => secret.value);
  const pairs = value.includes("://") ? [] : [...value.matchAll(/(?:^|;)([^=;]+)=([^;]+)/g)];
  const named = pairs
    .filter(([, name = ""]) => /cookie/i.test(place) || isSecretName(name))
    .map(([, , part = ""]) => part);
  const encoded = place.includes("://") ? [value, ...value.split("/").filter((part) => part.length >= 16)] : inUrl;
  return [...encoded, ...encoded.map(percentDecoded), ...named, ...inJson("", value), ...credentialsIn(value)];
}

/** The secrets among the strings of a JSON value, which may itself be inside a string. */
function inJson(name: string, value: unknown): string[] {
  if (typeof value === "object") return Object.entries(value ?? {}).flatMap(([key, member]) => inJson(key, member));
  if (typeof value !== "string") return [];
  if (/^\s*["{[]/.test(value)) {
    try {
      return inJson(name, JSON.parse(value));
    } catch {}
  }
  return name ? valuesToScrub({ environmentVariables: { [name]: value } }) : [];
}

/** A URL's user and password travel as a Basic `Authorization` header. */
function basicCredentials(settings: SettingsWithSecrets): string[] {
  return urlFields.flatMap((field) => {
    const url = URL.parse(settings[field] ?? "");
    if (!url?.password) return [];
    return new TextEncoder().encode(percentDecoded(`${url.username}:${url.password}`)).toBase64();
  });
}
