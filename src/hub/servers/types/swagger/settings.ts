import type { FieldsOf } from "../../../../api/server-types/server-type.ts";
import type { swagger } from "../../../../api/server-types/swagger.ts";
import type { Plan } from "../../../../openapi/plan.ts";
import type { Destination } from "../../../registry/registrations.ts";

export type SwaggerFields = FieldsOf<typeof swagger>;

export interface SwaggerSettings extends Omit<SwaggerFields, "swaggerContent">, Destination {
  /** The only origins that calls carry the headers to. */
  apiOrigins: string[];
}

export interface Attachment {
  /** By tool name. */
  plans: [string, Plan][];
  /** As text, so that reading the plans does not parse it. */
  document: string;
  documentUrl?: string;
}

/**
 * The settings for a request to anything but a recorded API origin: only the document's own host stays trusted.
 * Otherwise whoever can change the document could reach other ports of a private API's host.
 */
export function trustingOnlyDocumentHost(settings: SwaggerSettings): SwaggerSettings {
  const documentHost = URL.parse(settings.swaggerUrl ?? "")?.hostname;
  return { ...settings, trustedHosts: settings.trustedHosts.filter((host) => host === documentHost) };
}
