import { clientDocumentPath, signInRedirectPath } from "../../api/route.ts";
import { clientMetadata, type OAuthClient, registerClient } from "../../oauth/client.ts";
import type { Hub } from "../hub.ts";
import { fetchFor, isPublicAddress } from "../outbound/destination.ts";
import { configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { OAuthSetup } from "./records.ts";

/**
 * The hub's OAuth client for a sign-in: the one that was given, else its client ID metadata document, else a new
 * registration.
 */
export async function chooseClient(hub: Hub, setup: OAuthSetup, redirectUri: string): Promise<OAuthClient> {
  if (setup.givenClient) return setup.givenClient;
  const { root } = await configuration(hub.store);
  if (redirectUri === root + signInRedirectPath && (await suitsDocument(setup, root))) {
    return { id: root + clientDocumentPath, authMethod: "none", isShared: true };
  }
  const { authority, scope } = setup.guard;
  return registerClient({ fetch: await fetchFor(hub, setup.destination), authority }, { redirectUri, scope });
}

/** The hub's client ID metadata document. OAuth servers fetch it with no token. */
export async function clientDocument(store: Store): Promise<Response> {
  const { root } = await configuration(store);
  const document = {
    ...clientMetadata(root + signInRedirectPath),
    client_id: root + clientDocumentPath,
    client_uri: root,
    token_endpoint_auth_method: "none",
  };
  return Response.json(document, { headers: { "cache-control": "max-age=3600" } });
}

async function suitsDocument({ guard: { authority }, given }: OAuthSetup, root: string): Promise<boolean> {
  if (!authority.takesClientDocuments || !root.startsWith("https:") || given?.registrationUrl) return false;
  if (!authority.registrationUrl) return true;
  // The OAuth server could not fetch the document from a hub on a private network.
  return isPublicAddress(root);
}
