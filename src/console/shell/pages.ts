import type { FunctionComponent } from "preact";
import type { Access } from "../../api/route.ts";
import { AuditPage } from "../admin/audit-page.tsx";
import { FoldersPage } from "../admin/folders-page.tsx";
import { GroupsPage } from "../admin/groups-page.tsx";
import { HubPage } from "../admin/hub-page.tsx";
import { SsoPage } from "../admin/sso-page.tsx";
import { TokensPage } from "../admin/tokens-page.tsx";
import { UsersPage } from "../admin/users-page.tsx";
import { AgentsPage } from "../agents/agents-page.tsx";
import { AssetsPage } from "../assets/assets-page.tsx";
import { CallsPage } from "../calls/calls-page.tsx";
import { ClientsPage } from "../clients/clients-page.tsx";
import { ConnectionsPage } from "../connections/connections-page.tsx";
import { canEdit, type Workspace } from "../data/workspace.ts";
import { JobsPage } from "../processes/jobs-page.tsx";
import { ProcessesPage } from "../processes/processes-page.tsx";
import { ApprovalCount, ApprovalsPage } from "../rules/approvals-page.tsx";
import { ServersPage } from "../servers/servers-page.tsx";
import { ToolsetsPage } from "../toolsets/toolsets-page.tsx";
import type { IconName } from "../ui/icon.tsx";

export interface PageEntry {
  id: string;
  title: string;
  icon: IconName;
  /** A page that needs a folder role shows that folder; the others show the whole hub. */
  access: Access;
  Content: FunctionComponent;
  /** Shown beside its title in the sidebar. */
  Badge?: FunctionComponent;
}

export const allPages: PageEntry[] = [
  { id: "servers", title: "MCP Servers", icon: "server", access: "user", Content: ServersPage },
  { id: "toolsets", title: "Toolsets", icon: "layers", access: "user", Content: ToolsetsPage },
  { id: "agents", title: "A2A Agents", icon: "agent", access: "user", Content: AgentsPage },
  { id: "processes", title: "Processes", icon: "flow", access: "user", Content: ProcessesPage },
  { id: "jobs", title: "Jobs", icon: "play", access: "user", Content: JobsPage },
  { id: "calls", title: "Calls", icon: "chart", access: "user", Content: CallsPage },
  { id: "assets", title: "Assets", icon: "lock", access: "editor", Content: AssetsPage },
  { id: "connections", title: "Connections", icon: "plug", access: "user", Content: ConnectionsPage },
  { id: "hub", title: "Overview", icon: "sliders", access: "admin", Content: HubPage },
  {
    id: "approvals",
    title: "Approvals",
    icon: "inbox",
    access: "signed-in",
    Content: ApprovalsPage,
    Badge: ApprovalCount,
  },
  { id: "folders", title: "Folders", icon: "folder", access: "admin", Content: FoldersPage },
  { id: "users", title: "Users", icon: "user", access: "admin", Content: UsersPage },
  { id: "groups", title: "Groups", icon: "group", access: "admin", Content: GroupsPage },
  { id: "tokens", title: "Tokens", icon: "key", access: "signed-in", Content: TokensPage },
  { id: "clients", title: "Clients", icon: "laptop", access: "signed-in", Content: ClientsPage },
  { id: "sso", title: "Single sign-on", icon: "globe", access: "admin", Content: SsoPage },
  { id: "audit", title: "Audit", icon: "document", access: "admin", Content: AuditPage },
];

export function pagesFor({ me, folder }: Workspace): PageEntry[] {
  const holds = { "signed-in": true, user: folder !== undefined, editor: canEdit(folder), admin: me.isAdmin };
  return allPages.filter(({ access }) => holds[access]);
}

export function showsFolder({ access }: PageEntry): boolean {
  return access === "user" || access === "editor";
}
