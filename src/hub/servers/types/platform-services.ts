import { type Route, type RouteInput, toWireRequest, type WireRequest } from "../../../api/route.ts";
import { assetRoutes } from "../../../api/routes/assets.ts";
import { folderRoutes } from "../../../api/routes/folders.ts";
import { jobRoutes } from "../../../api/routes/jobs.ts";
import { processRoutes } from "../../../api/routes/processes.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import type { ToolDefinition } from "../../../mcp/tools.ts";

/** One of the hub's own routes, as a tool. */
export interface PlatformOperation {
  definition: ToolDefinition;
  /** `args` fit the input schema. `folderKey` is the one they name, else the server's. */
  request(args: Record<string, unknown>, folderKey: string): WireRequest;
}

const guid = { type: "string", pattern: "^[0-9a-fA-F-]{36}$" };
const inFolder = { folderKey: { ...guid, description: "The folder's key; by default, the folder of this MCP server" } };

const listing = {
  filter: {
    type: "string",
    description: "An OData filter, such as: Name eq 'Invoices' and contains(Description, 'pdf')",
  },
  orderby: { type: "string", description: "A field, then optionally 'desc'" },
  top: { type: "integer", minimum: 1, maximum: 1000, default: 50 },
  skip: { type: "integer", minimum: 0 },
};

function operation<R extends Route>(
  name: string,
  description: string,
  route: R,
  { properties, required }: { properties: Record<string, object>; required?: string[] },
  input: (args: Record<string, unknown>) => object,
): PlatformOperation {
  const inputSchema = { type: "object", properties, required, additionalProperties: false };
  return {
    definition: { name, description, inputSchema, annotations: { readOnlyHint: route.method === "GET" } },
    request: (args, folderKey) => toWireRequest(route, { folderKey, ...input(args) } as RouteInput<R>),
  };
}

function page({ filter, orderby, top = 50, skip }: Record<string, unknown>): object {
  return { query: { $filter: filter, $orderby: orderby, $top: top, $skip: skip } };
}

const folderListing = { properties: { ...inFolder, ...listing } };

const orchestrator = [
  operation("Folders_Get", "List the folders that you can see.", folderRoutes.list, { properties: listing }, page),
  operation(
    "Assets_Get",
    "List a folder's assets. Secret values are never returned.",
    assetRoutes.list,
    folderListing,
    page,
  ),
  operation(
    "Releases_Get",
    "List a folder's processes, with the schemas of their arguments.",
    processRoutes.list,
    folderListing,
    page,
  ),
  operation("Jobs_Get", "List a folder's jobs, newest first.", jobRoutes.list, folderListing, page),
  operation(
    "Jobs_GetByKey",
    "Get a job's state and output.",
    jobRoutes.get,
    { properties: { key: guid }, required: ["key"] },
    ({ key }) => ({ params: { key } }),
  ),
  operation(
    "Jobs_StartJobs",
    "Start a job of a process, and return at once. Follow it with Jobs_GetByKey.",
    jobRoutes.start,
    {
      properties: {
        releaseKey: { ...guid, description: "The process's Key" },
        releaseName: { type: "string", description: "The process's Name, in place of its key" },
        inputArguments: { type: "object", description: "What the process's input schema asks for" },
        ...inFolder,
      },
    },
    (args) => ({
      body: {
        startInfo: {
          ReleaseKey: args.releaseKey,
          ReleaseName: args.releaseName,
          InputArguments: JSON.stringify(args.inputArguments),
        },
      },
    }),
  ),
  operation(
    "Jobs_StopJobs",
    "Stop jobs.",
    jobRoutes.stop,
    {
      properties: { jobIds: { type: "array", items: { type: "integer" }, description: "Each job's Id" }, ...inFolder },
      required: ["jobIds"],
    },
    ({ jobIds }) => ({ body: { jobIds } }),
  ),
];

export const platformServices = [
  { serviceName: "orchestrator", displayName: "Orchestrator", operations: orchestrator },
];

export function serviceOperations(name: string): PlatformOperation[] {
  const service = platformServices.find(({ serviceName }) => serviceName === name);
  if (service) return service.operations;
  const suggestion = didYouMean(
    name,
    platformServices.map(({ serviceName }) => serviceName),
  );
  throw invalidField(
    "server.serviceName",
    `there is no service '${name}'.${suggestion}`,
    "See 'uip agenthub platform-services list'.",
  );
}
