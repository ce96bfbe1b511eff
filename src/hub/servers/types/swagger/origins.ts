import { referencedAssets } from "../../../../api/asset-references.ts";
import { secretsIn } from "../../../../api/secrets.ts";
import { Failure } from "../../../../diagnostics/failure.ts";
import { mask } from "../../../../diagnostics/scrub.ts";
import { approveUrls, isPublicAddress } from "../../../outbound/destination.ts";
import { type Destination, movedWith } from "../../../registry/registrations.ts";
import type { StoredServer } from "../../../registry/servers.ts";
import type { SaveContext } from "../server-type.ts";
import type { SwaggerFields, SwaggerSettings } from "./settings.ts";

// A document says where its API is, and somebody else may control the document. So the places that get the server's
// headers, or that may be private, are decided when a person saves the server.

type SwaggerSave = SaveContext<SwaggerFields, SwaggerSettings>;

const maxOrigins = 50;

export function approvedBefore(stored?: StoredServer<SwaggerSettings>): (Destination & { urls: string[] }) | undefined {
  if (!stored) return undefined;
  const { swaggerUrl, apiOrigins } = stored.settings;
  return { ...stored.settings, urls: swaggerUrl ? [swaggerUrl, ...apiOrigins] : apiOrigins };
}

/** Of the origins that the tools call, the ones to record, and those of their hosts that may be private. */
export async function recordOrigins(
  context: SwaggerSave,
  origins: string[],
  hasNewDocument: boolean,
): Promise<{ apiOrigins: string[]; apiHosts: string[] }> {
  const { hub, caller, fields, stored } = context;
  // Renaming a server must not accept an origin that a refresh brought in.
  const staysPut = stored && !hasNewDocument && fields.baseUrl === stored.settings.baseUrl;
  const apiOrigins = staysPut ? stored.settings.apiOrigins : origins;
  if (apiOrigins.length > maxOrigins) {
    throw new Failure("too_large", `The document's operations are at more than the limit of ${maxOrigins} origins.`, {
      action: { kind: "fill-in", fields: ["baseUrl", "filters"] },
      instructions: "Give one with --base-url, or choose fewer operations with --filter.",
    });
  }
  if (apiOrigins.some((origin) => !stored?.settings.apiOrigins.includes(origin))) refuseCarriedSecrets(context);

  const isTrusted = caller.may("trustPrivateAddresses");
  const mayBePrivate = !(await isFromPublicDocument(fields)) && isTrusted;
  const destination = { urls: apiOrigins, useRelay: fields.useRelay };
  const apiHosts = await approveUrls(hub.store, mayBePrivate, "baseUrl", destination, approvedBefore(stored)).catch(
    (error) => {
      if (!(error instanceof Failure && error.details.reason === "PrivateAddress" && isTrusted)) throw error;
      throw new Failure(error.code, `A public document names a private server: ${error.message}`, {
        ...error.details,
        action: { kind: "fill-in", fields: ["baseUrl"] },
        instructions: "If that is where the API is, say so with --base-url.",
      });
    },
  );
  return { apiOrigins, apiHosts };
}

export function withheldHeaders({ headers = {}, apiOrigins }: SwaggerSettings, origins: string[]): string[] {
  const unrecorded = origins.filter((origin) => !apiOrigins.includes(origin)).slice(0, maxOrigins);
  if (Object.keys(headers).length === 0 || unrecorded.length === 0) return [];
  return [
    `The document now sends calls to ${unrecorded.join(", ")}, which will not get the server's headers. If the API has moved, update the server with --base-url and its headers.`,
  ];
}

function refuseCarriedSecrets({ given, stored }: SwaggerSave): void {
  const kept = given.headers ? {} : { headers: stored?.settings.headers };
  const masked = secretsIn({ headers: given.headers }).filter(({ value }) => value === mask);
  const names = [...[...masked, ...secretsIn(kept)].map(({ place }) => place), ...referencedAssets(kept)];
  if (names.length > 0) throw movedWith("headers", `its secrets (${names.join(", ")})`);
}

/** Whether the API's address comes from a document on the public internet, and not from the person who saves it. */
async function isFromPublicDocument({ swaggerUrl, baseUrl, useRelay }: SwaggerFields): Promise<boolean> {
  if (!swaggerUrl || baseUrl || useRelay) return false;
  return isPublicAddress(swaggerUrl);
}
