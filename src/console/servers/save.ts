import { folderRoutes } from "../../api/routes/folders.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import { validate } from "../../api/schema.ts";
import { commonFields, type Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { flatten, nest, type Payload, type ServerType } from "../../api/server-types/server-type.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { canEdit } from "../data/workspace.ts";
import { draftOf, payloadOf } from "../forms/draft.ts";
import { confirmEdit, mergeEdits } from "../forms/edits.ts";
import type { Values } from "../forms/form.ts";
import { toastFailure, toastResult } from "../ui/toasts.ts";
import { refreshTools, serverInput } from "./actions.ts";

export const blankDraft: Values = { name: "", isActive: true, isolation: "user" };

export function serverDraft(server: Server): Values {
  const { name, description, version, isActive, pinTools, isolation, connectionId } = server;
  const common = { name, description, version, isActive, pinTools, isolation, connectionId };
  return draftOf({ ...common, ...typeOf(server).fromServer(server) });
}

export async function createServer(type: ServerType, folderKey: string, draft: Values): Promise<void> {
  const server = await send(type.create, { folderKey, body: bodyOf(type, { ...draft, slug: draft.name }) });
  toastResult("Added", server);
  if (server.status === 0 && type.refresh !== "authored" && !server.toolCount) refreshTools(server).catch(toastFailure);
}

/** `opened` is the version that the edits began from. Returns false if the user cancelled. */
export async function updateServer(opened: Server, edited: Values): Promise<boolean> {
  await requireEditor(opened.folderKey);
  const server = await send(serverRoutes.get, serverInput(opened));
  const draft =
    server.etag === opened.etag ? edited : await mergeEdits(serverDraft(opened), edited, serverDraft(server));
  if (!draft) return false;
  const type = typeOf(server);
  const body = bodyOf(type, draft);
  const checked = (payload: Payload): Payload => flatten(validate(type.update.body, payload));
  if (!(await confirmEdit(checked(bodyOf(type, serverDraft(server))), checked(body)))) return false;
  toastResult("Saved", await send(type.update, { ...serverInput(server), ifMatch: server.etag, body }));
  return true;
}

/** Someone who has lost the role is no longer shown the settings, which would look like a mistake in the form. */
async function requireEditor(folderKey: string): Promise<void> {
  const { value: folders } = await send(folderRoutes.list, {});
  if (canEdit(folders.find(({ Key }) => Key === folderKey))) return;
  throw new Failure("permission_denied", "You can no longer edit this folder.", {
    instructions: "Ask an admin of this hub for the editor role.",
  });
}

function bodyOf(type: ServerType, draft: Values): Payload {
  return nest(type, payloadOf(draft, { ...commonFields, ...type.fields }));
}
