import * as v from "valibot";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { readCapped } from "../../net/capped.ts";
import { hashToken, newSecret } from "../access/tokens.ts";
import type { Hub } from "../hub.ts";
import { fetchFor } from "../outbound/destination.ts";
import { OAuthRequestError } from "./errors.ts";
import { isSafeRedirect } from "./redirects.ts";

// The hub stores no clients. Anyone may register anything, so a row would prove nothing, and strangers could fill the
// table. A registered client's id holds its metadata instead, and a code or grant is bound to that whole id.

export interface ClientApplication {
  id: string;
  name: string;
  redirectUris: string[];
  /** The host of its metadata document. */
  publisher?: string;
}

const idPrefix = "uip-client.";
const maxIdLength = 2048;
const documentLimits = { bytes: 16 * 1024, ms: 5000 };

export const authMethods = ["none", "client_secret_basic", "client_secret_post"];

/** Whatever else a client says of itself is ignored, such as grant types that the hub lacks. */
const metadata = v.object({
  client_id: v.optional(v.unknown()),
  client_name: v.nullish(v.string()),
  redirect_uris: v.array(v.string()),
  token_endpoint_auth_method: v.nullish(v.string()),
  secret_hash: v.optional(v.string()),
});

type Metadata = v.InferOutput<typeof metadata>;

/** Dynamic client registration (RFC 7591). Returns the reply. */
export function register(json: string): object {
  const asked = parseMetadata(json);
  const { name: client_name, redirectUris: redirect_uris } = toClient("", asked);
  const method = authMethods.find((known) => known === asked.token_endpoint_auth_method) ?? "none";
  const secret = method === "none" ? undefined : newSecret("uips_");
  const nonce = crypto.randomUUID().slice(0, 8);
  const packed = JSON.stringify({ client_name, redirect_uris, secret_hash: secret && hashToken(secret), nonce });
  const client_id = idPrefix + Buffer.from(packed).toString("base64url");
  if (client_id.length > maxIdLength)
    throw new OAuthRequestError("invalid_client_metadata", "The redirect_uris are too many or too long.");
  return {
    client_id,
    client_id_issued_at: Math.floor(Date.now() / 1000),
    ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
    client_name,
    redirect_uris,
    token_endpoint_auth_method: method,
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
  };
}

/** Undefined for a client whose id is the URL of its metadata document. Throws if it is neither kind. */
export function registeredClient(id: string): ClientApplication | undefined {
  if (id.length <= maxIdLength && id.startsWith(idPrefix)) return toClient(id, unpack(id));
  const url = URL.parse(id);
  const isPlain = url?.href === id && !url.username && !url.password && !id.includes("#");
  if (id.length <= maxIdLength && isPlain && url.protocol === "https:" && url.pathname !== "/") return undefined;
  throw new OAuthRequestError(
    "invalid_client",
    "The client_id is neither from this hub nor a metadata document's https URL.",
  );
}

/** A client that was given a secret must show it. The others have PKCE alone. */
export function requireSecret(id: string, secret: string | undefined): void {
  const hash = id.startsWith(idPrefix) ? unpack(id).secret_hash : undefined;
  if (hash !== undefined && hash !== hashToken(secret ?? ""))
    throw new OAuthRequestError("invalid_client", "The client_secret is missing or wrong.");
}

/** Reads a client ID metadata document, under the address rules that hold for an editor. */
export async function fetchClient(hub: Hub, id: string): Promise<ClientApplication> {
  const described = parseMetadata(await download(hub, id));
  if (described.client_id !== id)
    throw new OAuthRequestError("invalid_client", "The client's metadata document is for another client_id.");
  return { ...toClient(id, described), publisher: new URL(id).host };
}

async function download(hub: Hub, url: string): Promise<string> {
  const fetch = await fetchFor(hub, { useRelay: false, trustedHosts: [] });
  const signal = AbortSignal.timeout(documentLimits.ms);
  try {
    const response = await fetch(url, { headers: { accept: "application/json" }, redirect: "manual", signal });
    if (response.status === 200)
      return new TextDecoder().decode(await readCapped(response, documentLimits.bytes, "It"));
    await response.body?.cancel();
    throw new Error(`The answer was HTTP ${response.status}.`);
  } catch (cause) {
    const why = signal.aborted ? "It did not arrive in time." : messageOf(cause);
    throw new Failure("upstream_failed", `Cannot read the client's metadata at ${url}. ${why}`, {
      instructions: cause instanceof Failure ? cause.details.instructions : undefined,
      cause,
    });
  }
}

function unpack(id: string): Metadata {
  try {
    return parseMetadata(Buffer.from(id.slice(idPrefix.length), "base64url").toString());
  } catch {
    throw new OAuthRequestError("invalid_client", "The client_id is damaged.");
  }
}

function parseMetadata(json: string): Metadata {
  try {
    return v.parse(metadata, JSON.parse(json));
  } catch {
    throw new OAuthRequestError(
      "invalid_client_metadata",
      "A client's metadata must be JSON, with a list of redirect_uris.",
    );
  }
}

/** An unsafe redirect is left out, since the client may never use it. */
function toClient(id: string, { client_name, redirect_uris }: Metadata): ClientApplication {
  const redirectUris = redirect_uris.filter(isSafeRedirect);
  if (redirectUris.length === 0) {
    const message = "A redirect URI must be https, http on loopback or an app's own scheme, with no fragment.";
    throw new OAuthRequestError("invalid_redirect_uri", message);
  }
  // The name is shown to people and becomes the grant's, so it keeps only what a token's name may hold.
  const words = client_name
    ?.replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+-]*/gu);
  return { id, name: [...(words?.join(" ") ?? "Unnamed client")].slice(0, 60).join("").trim(), redirectUris };
}
