import * as v from "valibot";
import type { Flags, FlagValues } from "../../../api/flags.ts";
import { serverRoutes } from "../../../api/routes/servers.ts";
import { fields, validate } from "../../../api/schema.ts";
import { commonFields, type Server } from "../../../api/server.ts";
import { serverTypes, typeOf } from "../../../api/server-types/index.ts";
import { defineCommand } from "../../../cli/command.ts";
import { dropSecretsFlag } from "../../../cli/confirm.ts";
import { givenFlags, payloadFlags, withInput } from "../../../cli/input.ts";
import type { Settings } from "../../../client/servers/dialect.ts";
import { readServer } from "../../../client/servers/read.ts";
import { prepareUpdate } from "../../../client/servers/save.ts";
import { prepareWrite, retryIfStale } from "../../../client/servers/write.ts";
import type { Log } from "../../../diagnostics/log.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { confirmDrops } from "../../scope/removal.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { printSchema, printSchemaFlag } from "../print-schema.ts";
import { serverLabels } from "./labels.ts";
import { commonFlags, fieldsFromFlags, settingsFromPayload } from "./server-input.ts";

const flagsOfAllTypes: Flags = Object.assign({}, ...Object.values(serverTypes).map((type) => type.flags));

const fieldFlags = {
  ...commonFlags,
  "is-active": { type: "enum", options: ["true", "false"], description: "An inactive server cannot be called" },
  ...flagsOfAllTypes,
} as const satisfies Flags;

export default defineCommand({
  meta: {
    description: "Change a server",
    details:
      "Flags change only what they name; a repeated flag, such as --header, replaces the whole set. A payload in --file " +
      "or --body replaces the type's fields. In both, **** keeps a stored secret, and dropping one needs --yes.",
  },
  effect: "writes",
  code: "AgentHubMcpUpdate",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    ...fieldFlags,
    ...payloadFlags,
    ...dropSecretsFlag,
    ...printSchemaFlag,
    ...dryRunFlag,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp update invoice-mcp --name InvoiceMcp --folder-path Shared",
    "uip agenthub mcp update github --header 'Authorization=****' --header X-Team=docs --folder-path Shared",
    "uip agenthub mcp update github --file server.json --folder-path Shared --dry-run",
  ],
  async run(invocation) {
    const { args, log, progress } = invocation;
    if (args["print-schema"]) {
      const server = await readServer(await connectToFolder(invocation), args.slug);
      return printSchema(typeOf(server).update.body, "AgentHubMcpTemplate");
    }
    return withInput(args, fieldFlags, async (payload) => {
      const folder = await connectToFolder(invocation);
      let given: Settings | undefined;
      return retryIfStale(async () => {
        const server = await readServer(folder, args.slug);
        given ??= payload
          ? settingsFromPayload(typeOf(server).update.body, payload.value)
          : await fromFlags(server, args, log);
        if (folder.client.target === "hub" && !payload && onlyDeactivates(given)) {
          const input = { folderKey: folder.folderKey, params: { slug: server.slug } };
          const write = prepareWrite(folder.client, serverRoutes.deactivate, input, { isActive: false });
          return { ...(await sendOrPreview(invocation, write)), labels: serverLabels };
        }
        const update = await prepareUpdate(folder, server, payload ? "replace" : "merge", given);
        confirmDrops(invocation, update.change);
        progress("Saving the server");
        return { ...(await sendOrPreview(invocation, update)), labels: serverLabels };
      });
    });
  },
});

/** Deactivating has its own route, which an editor may use even where only an admin may update. */
function onlyDeactivates({ slug: _, ...given }: Settings): boolean {
  return Bun.deepEquals(given, { isActive: false });
}

async function fromFlags(server: Server, args: FlagValues<Flags>, log: Log): Promise<Settings> {
  const type = typeOf(server);
  const used = givenFlags(args, type.flags);
  const ignored = givenFlags(args, flagsOfAllTypes).filter((flag) => !used.includes(flag));
  if (ignored.length > 0) log.warn(`Ignored ${ignored.join(", ")}: '${server.slug}' is a ${type.name} server.`);
  return validate(v.partial(fields({ ...commonFields, ...type.fields })), await fieldsFromFlags(type, args));
}
