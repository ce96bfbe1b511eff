import { Threads } from "../../../../children/threads.ts";
import { Failure } from "../../../../diagnostics/failure.ts";
import { Scrubber } from "../../../../mcp/scrubber.ts";
import type { Fetch } from "../../../../net/fetch.ts";
import { defaultLimits } from "../../../../openapi/limits.ts";
import type { parseDocument } from "../../../../openapi/parse.ts";
import type { Plan } from "../../../../openapi/plan.ts";
import type { toolsOf } from "../../../../openapi/tools.ts";
import type { Node } from "../../../../openapi/tree.ts";
import { describeSkipped, warningsAbout } from "../../../../openapi/warnings.ts";
import type { Caller } from "../../../access/caller.ts";
import { credentialedFetch } from "../../../connections/credentials.ts";
import type { Hub } from "../../../hub.ts";
import { approveUrls, fetchFor } from "../../../outbound/destination.ts";
import type { Destination } from "../../../registry/registrations.ts";
import { attachmentOf } from "../../../registry/servers.ts";
import { settings as hubSettings } from "../../../store/settings.ts";
import type { Store } from "../../../store/store.ts";
import type { Derived, Prepared, SaveContext, UseContext } from "../server-type.ts";
import { downloadDocument } from "./download.ts";
import type { ImportStep } from "./import-thread.ts";
import { approvedBefore, recordOrigins, withheldHeaders } from "./origins.ts";
import { type Attachment, type SwaggerFields, type SwaggerSettings, trustingOnlyDocumentHost } from "./settings.ts";

const threads = new Threads<ImportStep, unknown>(new URL("./import-thread.ts", import.meta.url));

interface Source {
  document: Node;
  documentUrl?: string;
}

/**
 * Fetches or parses the document only when it is new. Other updates use the stored copy, so they cannot change tools
 * unexpectedly.
 */
export async function prepareSettings(
  context: SaveContext<SwaggerFields, SwaggerSettings>,
): Promise<Prepared<SwaggerSettings>> {
  const { hub, caller, folderKey, stored } = context;
  const { swaggerContent, ...given } = context.fields;
  const swaggerUrl = swaggerContent === undefined ? (given.swaggerUrl ?? stored?.settings.swaggerUrl) : undefined;
  const fields = { ...given, swaggerUrl, baseUrl: given.baseUrl || undefined };
  const urls = swaggerUrl ? [swaggerUrl] : [];
  const documentHosts = await approveUrls(
    hub.store,
    caller.may("trustPrivateAddresses"),
    "swaggerUrl",
    { ...fields, urls },
    approvedBefore(stored),
  );

  const newDocument = async (): Promise<Source | undefined> => {
    if (swaggerContent !== undefined) {
      return { document: await parserFor(caller)(swaggerContent, "The document", await hubSettings(hub.store)) };
    }
    if (!swaggerUrl || swaggerUrl === stored?.settings.swaggerUrl) return undefined;
    const owner = { id: stored?.id ?? "", folderKey };
    return download(hub, caller, owner, swaggerUrl, { ...fields, trustedHosts: documentHosts });
  };
  const fresh = await newDocument();
  const { origins, warnings, ...derived } = await derive(
    caller,
    fresh ?? (await storedDocument(hub.store, stored)),
    fields,
  );

  const { apiOrigins, apiHosts } = await recordOrigins({ ...context, fields }, origins, fresh !== undefined);
  const settings = { ...fields, apiOrigins, trustedHosts: [...new Set([...documentHosts, ...apiHosts])] };
  const isSame =
    !fresh &&
    JSON.stringify([fields.filters, fields.baseUrl]) ===
      JSON.stringify([stored?.settings.filters, stored?.settings.baseUrl]);
  return { ...derived, settings, warnings: [...(isSame ? [] : warnings), ...withheldHeaders(settings, origins)] };
}

/** Leaves the settings alone, so whoever controls the document cannot send the headers anywhere new. */
export async function refresh({ hub, caller, server }: UseContext<SwaggerSettings>): Promise<Derived> {
  const { settings } = server;
  const source = settings.swaggerUrl
    ? await download(hub, caller, server, settings.swaggerUrl, trustingOnlyDocumentHost(settings))
    : await storedDocument(hub.store, server);
  const { origins, warnings, ...derived } = await derive(caller, source, settings);
  return { ...derived, warnings: [...warnings, ...withheldHeaders(settings, origins)] };
}

function parserFor({ userId }: Caller): typeof parseDocument {
  return (text, name, limits = defaultLimits) => threads.run(userId, { text, name, limits }) as Promise<Node>;
}

async function derive(
  { userId }: Caller,
  { document, documentUrl }: Source,
  { baseUrl, filters, headers = {} }: SwaggerFields,
): Promise<Derived & { attachment: Attachment; warnings: string[]; origins: string[] }> {
  const options = { documentUrl, baseUrl, filters, fixedHeaders: Object.keys(headers) };
  const { tools, skipped } = (await threads.run(userId, { document, options })) as ReturnType<typeof toolsOf>;
  if (tools.length === 0 && skipped.length > 0) {
    const reasons = skipped.slice(0, 5).map(describeSkipped).join(" ");
    throw new Failure("invalid_argument", `No operation of the document can be a tool. ${reasons}`, {
      instructions: "Correct the document and try again.",
    });
  }
  const plans = tools.map(({ definition, plan }): [string, Plan] => [definition.name, plan]);
  return {
    tools: tools.map(({ definition }) => ({ definition })),
    attachment: { plans, document: JSON.stringify(document), documentUrl },
    warnings: warningsAbout(document, tools, skipped, baseUrl),
    origins: [...new Set(tools.map(({ plan }) => new URL(plan.baseUrl).origin))],
  };
}

async function download(
  hub: Hub,
  caller: Caller,
  owner: { id: string; folderKey: string },
  url: string,
  destination: Destination & SwaggerFields,
): Promise<Source> {
  const hasHeaders = Object.keys(destination.headers ?? {}).length > 0;
  const scrubber = new Scrubber();
  const credentialed = async (): Promise<Fetch> => {
    const { fetch, secrets } = await credentialedFetch(hub, caller, owner, destination, [url]);
    scrubber.add(secrets);
    return fetch;
  };
  const source = await downloadDocument({
    url,
    anonymous: await fetchFor(hub, destination),
    credentialed: hasHeaders ? credentialed : undefined,
    limits: await hubSettings(hub.store),
    parse: parserFor(caller),
  });
  // A document may quote the caller's key in its examples, so it is scrubbed. `servers` is kept: its URLs may need the
  // key, and no tool shows them.
  return { ...source, document: { ...scrubber.data(source.document), servers: source.document.servers } };
}

async function storedDocument(store: Store, server: { id: string } | undefined): Promise<Source> {
  const attachment = server && (await attachmentOf<Attachment>(store, server));
  if (attachment) return { document: JSON.parse(attachment.document), documentUrl: attachment.documentUrl };
  throw new Failure("invalid_argument", "A swagger server needs an OpenAPI document.", {
    reason: "MissingInput",
    instructions: "Give --spec-url or --spec-file; in a payload, swaggerUrl or swaggerContent.",
    fields: { swaggerUrl: ["is required, or else swaggerContent."] },
  });
}
