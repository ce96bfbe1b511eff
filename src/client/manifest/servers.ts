import * as v from "valibot";
import { type Guardrail, guardrailForHub } from "../../api/guardrail.ts";
import type { PackageReference } from "../../api/package.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import { fields, slugFor, validate } from "../../api/schema.ts";
import { commonFields, type Server } from "../../api/server.ts";
import { serverTypeNames, serverTypes, typeOf } from "../../api/server-types/index.ts";
import type { Payload, ServerType } from "../../api/server-types/server-type.ts";
import type { NewTool } from "../../api/tool.ts";
import { limitsTools, type ToolFilter } from "../../api/tool-filter.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { withoutNulls } from "../../formats/json.ts";
import { requireHub } from "../client.ts";
import { refuseUnknownTools, secretsLostBy } from "../servers/checks.ts";
import type { Settings } from "../servers/dialect.ts";
import { listServers, sameName } from "../servers/read.ts";
import { prepareCreate, prepareUpdate, settingsOf } from "../servers/save.ts";
import { prepareWrite } from "../servers/write.ts";
import { statusOf, toEntry, withConnection } from "./compare.ts";
import { processOf } from "./process-names.ts";
import type { ManifestContext, Section, Step } from "./section.ts";
import { atPath } from "./section.ts";
import { describeTools, haveSameTools, toolPayload } from "./tools.ts";

const typed = v.looseObject({ type: v.picklist(serverTypeNames) });

export const servers: Section<Server> = {
  key: "servers",
  noun: "server",
  list: listServers,
  nameOf: ({ slug }) => slug,
  whyLeftOut: (server) => (typeOf(server).registersItself ? "it registers itself when it connects" : undefined),

  async describe(context, server) {
    const { slug, folderKey = context.folderKey } = server;
    const type = typeOf(server);
    const { processKey, ...own } = type.merge(await settingsOf(context, server), {});
    const target =
      typeof processKey === "string" &&
      ((await context.processes.referenceTo(processKey, folderKey)) ?? { processKey });
    const swaggerContent = await pastedDocument(context, server);
    if ("swaggerContent" in type.fields && !own.swaggerUrl && !swaggerContent) {
      context.warn(`The tenant does not give the document of '${slug}': add its swaggerUrl to make it elsewhere.`);
    }
    const tools = type.tools === "picked" ? await describeTools(context, slug) : undefined;
    const entry = toEntry({
      type: type.name,
      name: server.name,
      slug,
      ...commonFieldsOf(server),
      ...target,
      ...own,
      swaggerContent,
    });
    // An empty list of tools is not the same as none: it removes those that are there.
    return { ...entry, tools };
  },

  async plan(context, entry, rows) {
    const { type: typeName, ...rest } = validate(typed, entry);
    const type = serverTypes[typeName];
    const given = await settingsIn(context, type, rest);
    const slug = slugFor(String(given.name), given.slug as string | undefined);
    const stored = rows.find((server) => sameName(server.slug, slug));
    if (stored && stored.type !== type.wireValue) {
      throw invalidField(
        "type",
        `'${slug}' is a ${typeOf(stored).name} server, and a type cannot change.`,
        "Delete that server first, or choose another slug.",
      );
    }
    const step: Step = stored
      ? await planUpdate(context, stored, given)
      : { name: slug, status: "created", write: prepareCreate(context, type, { ...type.initial, ...given }) };
    if (!given.package || step.status === "unchanged" || !context.isAdmin) return step;
    const { withPackage } = await import("./packages.ts");
    return {
      ...step,
      write: await withPackage(context, given.package as PackageReference, String(given.command), step.write),
    };
  },

  deletion: ({ client, folderKey }, { slug }) =>
    prepareWrite(client, serverRoutes.delete, { folderKey, params: { slug } }),
};

async function settingsIn(context: ManifestContext, type: ServerType, entry: Payload): Promise<Settings> {
  if (type.registersItself) throw invalidField("type", `no file can make a ${type.name} server.`, type.madeBy);
  if (type.create.evidence === "hub") requireHub(context.client, `A ${type.name} server`);

  const [process, payload] =
    "processKey" in type.fields ? await processOf(context.processes, entry, "server") : [undefined, { ...entry }];
  if (process && process.folderKey !== context.folderKey)
    throw invalidField("processFolder", "must be the server's own folder.");
  if (context.client.target !== "hub") dropHubDefaults(payload);
  if (process) payload.processKey = process.key;
  if (type.tools === "picked" && Array.isArray(payload.tools)) {
    payload.tools = await Promise.all(
      payload.tools.map((tool, index) => atPath(`tools.${index}`, () => toolPayload(context, tool))),
    );
  }
  const given: Settings = validate(fields({ ...commonFields, ...type.fields }), payload);
  // Checked now, so that a wrong one stops the whole file. Its defaults are added to compare it with the stored one.
  if (given.guardrails && context.client.target === "hub") {
    given.guardrails = await atPath("guardrails", async () => (given.guardrails as Guardrail[]).map(guardrailForHub));
  }

  if (type.tools === "selected") {
    await refuseUnknownTools(
      context.client,
      String(given.serviceName),
      (given.selectedToolNames ?? []) as string[],
      "selectedToolNames",
    );
  }
  const toolNames = ((given.tools ?? []) as NewTool[]).map(({ name, mcpName }) => mcpName ?? name);
  const repeated = toolNames.findIndex((name, index) => toolNames.indexOf(name) < index);
  if (repeated >= 0)
    throw invalidField(`tools.${repeated}`, `another tool is already called '${toolNames[repeated]}'.`);
  if (typeof given.swaggerContent === "string")
    await atPath("swaggerContent", () => parsed(String(given.swaggerContent)));
  return given;
}

/** A hub's export includes these. Without them, the file also applies to a tenant. */
function dropHubDefaults(payload: Payload): void {
  if (payload.pinTools === false) delete payload.pinTools;
  if (payload.isolation === "user") delete payload.isolation;
  if (!limitsTools(payload.toolFilter as ToolFilter)) delete payload.toolFilter;
  for (const list of ["rules", "guardrails"]) if (Bun.deepEquals(payload[list], [])) delete payload[list];
}

async function planUpdate(
  context: ManifestContext,
  stored: Server,
  { tools, swaggerContent, ...given }: Settings,
): Promise<Step> {
  const type = typeOf(stored);
  // Sending either again would be slow, and on a tenant would give every tool a new id.
  const keepsTools = tools === undefined || (await haveSameTools(context, stored.slug, tools as NewTool[]));
  const keepsDocument = typeof swaggerContent !== "string" || (await hasDocument(context, stored, swaggerContent));
  const changed = { ...(!keepsTools && { tools }), ...(!keepsDocument && { swaggerContent }) };
  const write = await prepareUpdate(context, stored, "replace", { ...given, ...changed });

  const [before, { slug: _slug, folderKey: _folderKey, ...after }] = withConnection(write.change, stored.connectionId);
  const commons = commonFieldsOf(stored);
  const status = statusOf(
    { ...commons, ...type.merge(before, {}) },
    { ...commons, description: "", swaggerUrl: before.swaggerUrl, ...type.merge(after, {}) },
  );
  return {
    name: stored.slug,
    status: keepsTools ? status : "updated",
    write,
    lostSecrets: secretsLostBy(write.change),
  };
}

function commonFieldsOf(server: Server): Payload {
  const names = Object.keys(commonFields).filter((name) => name !== "slug") as (keyof Server)[];
  return withoutNulls(Object.fromEntries(names.map((name) => [name, server[name]])));
}

/** The OpenAPI document of a server that was given one inline. Only a hub returns it. */
async function pastedDocument({ client, folderKey }: ManifestContext, server: Server): Promise<string | undefined> {
  if (!("swaggerContent" in typeOf(server).fields) || server.swaggerUrl || client.target !== "hub") return undefined;
  return (await client.send(serverRoutes.document, { folderKey, params: { slug: server.slug } })).document;
}

async function hasDocument(context: ManifestContext, server: Server, content: string): Promise<boolean> {
  const stored = await pastedDocument(context, server);
  return stored !== undefined && stored === JSON.stringify(await parsed(content));
}

async function parsed(document: string): Promise<unknown> {
  const { parseDocument } = await import("../../openapi/parse.ts");
  return parseDocument(document, "The document");
}
