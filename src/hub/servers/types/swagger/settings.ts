import type { SwaggerSettings } from "./import.ts";

/**
 * The settings for a request to anything but a recorded API origin. An admin who saved one private origin has not
 * opened that host's other ports to whoever can change the document, unless the document is that host's own.
 */
export function beyondApi(settings: SwaggerSettings): SwaggerSettings {
  const documentHost = URL.parse(settings.swaggerUrl ?? "")?.hostname;
  return { ...settings, trustedHosts: settings.trustedHosts.filter((host) => host === documentHost) };
}
