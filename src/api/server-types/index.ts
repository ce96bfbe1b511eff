import { Failure } from "../../diagnostics/failure.ts";
import type { Server } from "../server.ts";
import { coded } from "./coded.ts";
import { command } from "./command.ts";
import { platform } from "./platform.ts";
import { processAssistant } from "./process-assistant.ts";
import { remote } from "./remote.ts";
import { selfhosted } from "./selfhosted.ts";
import type { ServerType } from "./server-type.ts";
import { swagger } from "./swagger.ts";
import { uipath } from "./uipath.ts";

const table = { uipath, command, coded, selfhosted, remote, "process-assistant": processAssistant, platform, swagger };

export type ServerTypeName = keyof typeof table;

export const serverTypes: Record<ServerTypeName, ServerType> = table;

export const serverTypeNames = Object.keys(table) as ServerTypeName[];

export function typeOf({ type, slug }: Pick<Server, "type" | "slug">): ServerType {
  const found = Object.values(serverTypes).find(({ wireValue }) => wireValue === type);
  if (!found) throw new Failure("not_supported", `'${slug}' has type ${type}, which this version does not know.`);
  return found;
}

/** Whether a hub updates its stored tools by itself. A swagger server's change only with a refresh. */
export function syncsToolsItself(server: Server): boolean {
  return !server.pinTools && typeOf(server).name !== "swagger";
}
