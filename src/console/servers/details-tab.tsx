import type { ComponentChildren, VNode } from "preact";
import type { ConfinementFields } from "../../api/confinement.ts";
import { labelOf } from "../../api/package.ts";
import type { Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { linkToPage } from "../data/view.ts";
import { PairList } from "../forms/pairs-field.tsx";
import { Facts, Time } from "../ui/labels.tsx";
import { isolationTitles } from "./labels.tsx";

export function DetailsTab({ server }: { server: Server }): VNode {
  // Empty for the user role, which sees no settings.
  const settings = typeOf(server).fromServer(server);
  const code = (name: string): ComponentChildren => {
    const text = [settings[name] ?? []].flat().join("\n");
    return text && <code>{text}</code>;
  };
  const pairs = (name: string): ComponentChildren =>
    settings[name] !== undefined && settings[name] !== "{}" && <PairList json={settings[name]} />;
  const facts = {
    Slug: server.slug,
    Version: server.version,
    "Remote URL": code("uri"),
    "Document URL": code("swaggerUrl"),
    "Base URL": code("baseUrl"),
    Filters: code("filters"),
    Headers: pairs("headers"),
    Relay: server.useRelay && "Requests leave from a relay",
    Package: server.package && <code>{labelOf(server.package)}</code>,
    Integrity: server.package && <code>{server.package.integrity}</code>,
    Settings: server.userConfig && <PairList json={JSON.stringify(server.userConfig)} />,
    Command: code("command"),
    Arguments: code("arguments"),
    Variables: pairs("environmentVariables"),
    "Working directory": code("cwd"),
    ...confinementFacts(server.confined, server),
    Process: code("processKey"),
    Service: code("serviceName"),
    Isolation: server.isolation && isolationTitles[server.isolation],
    "Pinned tools": server.pinTools ? "Yes" : "No",
    Added: <Time at={server.createdAt} />,
    Changed: server.updatedAt && <Time at={server.updatedAt} />,
    Calls: <a href={linkToPage("calls", { server: server.slug })}>See this server's calls</a>,
  };
  return (
    <div class="sheet-body">
      <Facts facts={facts} />
    </div>
  );
}

/** For a server or a process. `isConfined` is undefined if it runs no program on the hub. */
export function confinementFacts(
  isConfined: boolean | undefined,
  { allowRead = [], allowWrite = [], noNetwork }: ConfinementFields,
): Record<string, ComponentChildren> {
  const paths = (list: string[]): ComponentChildren => list.length > 0 && <code>{list.join("\n")}</code>;
  return {
    Confined: isConfined !== undefined && (isConfined ? "Yes" : "No: it can read the hub's key and database"),
    "May read": paths(allowRead),
    "May change": paths(allowWrite),
    Network: noNetwork && "None",
  };
}
