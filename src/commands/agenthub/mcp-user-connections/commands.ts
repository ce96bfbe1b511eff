import type { Flags } from "../../../api/flags.ts";
import { type ConnectionTargetKind, connectionTargets } from "../../../api/routes/connections.ts";
import { validate } from "../../../api/schema.ts";
import { type Command, defineCommand, defineGroup, type Group } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { requireOne } from "../../../cli/input.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { withoutNulls } from "../../../formats/json.ts";
import { findConnectionByName, listConnections } from "../../is/connections/connection.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { connectForUser, idOf, userFlags } from "./choose-user.ts";

const connectionChoice = {
  "connection-id": { type: "string", valueHint: "guid", description: "The connection" },
  "connection-name": { type: "string", valueHint: "name", description: "The same, by its whole name" },
} as const satisfies Flags;

/** The same group serves both servers and agents. `code` is the prefix of each command's `Code`. */
export function userConnectionCommands(kind: ConnectionTargetKind, code: string): Group {
  const { flag, noun, userConnections: group, routes, connectorKey } = connectionTargets[kind];
  const slugFlag: Flags = { [flag]: { type: "string", required: true, valueHint: "slug", description: `The ${noun}` } };
  const slugIn = (args: object): string => String((args as Record<string, unknown>)[flag]);
  const example = (verb: string, rest = ""): string =>
    `uip agenthub ${group} ${verb} --${flag} crm ${rest}--folder-path Shared`;

  const list = defineCommand({
    meta: { description: `List who has their own connection for a ${noun}` },
    effect: "reads",
    code: `${code}List`,
    args: { ...slugFlag, ...pageFlags, ...folderFlags },
    examples: [example("list")],
    async run(invocation) {
      const { client, folderKey } = await connectToFolder(invocation);
      const rows = await client.send(routes.list, { folderKey, params: { slug: slugIn(invocation.args) } });
      return { data: itemsPage(rows.map(withoutNulls), invocation.args) };
    },
  });

  const set = defineCommand({
    meta: {
      description: "Make a user's calls use a connection in place of the default",
      details: `To sign in and set your own in one step: uip is connections create --${flag} <slug> --personal`,
    },
    effect: "writes",
    code: `${code}Set`,
    args: {
      ...slugFlag,
      ...userFlags,
      ...connectionChoice,
      "user-name": { type: "string", valueHint: "name", description: "How a UiPath tenant lists the user" },
      ...dryRunFlag,
      ...folderFlags,
    },
    examples: [example("set", "--me --connection-name crm-ada ")],
    async run(invocation) {
      const { args } = invocation;
      requireOne(args, connectionChoice);
      const slug = slugIn(args);
      const { client, folderKey, userId, name } = await connectForUser(invocation, kind, slug);
      const named = async (wanted: string): Promise<string> => {
        const all = await listConnections(client, undefined);
        return findConnectionByName(
          wanted,
          all.filter(({ connector }) => (connector?.key ?? connectorKey) === connectorKey),
        ).id;
      };
      const connectionId = args["connection-id"] ?? (await named(args["connection-name"] ?? ""));
      const body = validate(routes.set.body, { connectionId, userName: args["user-name"] ?? name });
      const write = prepareWrite(client, routes.set, { folderKey, params: { slug, userId }, body }, body);
      return sendOrPreview(
        invocation,
        mapReply(write, async () => ({ slug, userId: await idOf(client, folderKey, kind, slug, userId), ...body })),
      );
    },
  });

  const clear = defineCommand({
    meta: {
      description: "Make a user's calls use the default connection again",
      details: "The connection itself stays.",
    },
    effect: "writes",
    code: `${code}Delete`,
    args: { ...slugFlag, ...userFlags, ...yesFlag, ...dryRunFlag, ...folderFlags },
    examples: [example("delete", "--me --yes ")],
    async run(invocation) {
      const slug = slugIn(invocation.args);
      requireYes(invocation.args, `removes the user's own connection from '${slug}'`);
      const { client, folderKey, ...user } = await connectForUser(invocation, kind, slug);
      const userId = await idOf(client, folderKey, kind, slug, user.userId);
      const write = prepareWrite(client, routes.delete, { folderKey, params: { slug, userId } }, { slug, userId });
      return sendOrPreview(
        invocation,
        mapReply(write, () => ({ slug, userId, cleared: true })),
      );
    },
  });

  const loaded = (command: Command) => async () => ({ default: command });
  return defineGroup({
    meta: { description: `Give users their own OAuth connections for a ${noun}` },
    subCommands: { list: loaded(list), set: loaded(set), delete: loaded(clear) },
  });
}
