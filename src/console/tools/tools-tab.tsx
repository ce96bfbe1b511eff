import type { VNode } from "preact";
import { toolRoutes } from "../../api/routes/tools.ts";
import type { Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import type { Tool } from "../../api/tool.ts";
import { useRoute } from "../data/use-load.ts";
import { linkTo, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { serverInput, useIsAsked } from "../servers/actions.ts";
import { Listing } from "../ui/listing.tsx";
import { Empty, Waiting } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { switchColumns } from "./tool-switches.tsx";
import { TryTool } from "./try-tool.tsx";

const columns: Column<Tool>[] = [
  { title: "Tool", cell: ({ mcpName }) => <code>{mcpName}</code> },
  { title: "Description", width: "40%", kind: "minor", cell: (tool) => <span class="muted">{tool.description}</span> },
];

export function ToolsTab({ server }: { server: Server }): VNode {
  const { canEdit } = useFolder();
  const { tool: name } = useView();
  const tools = useRoute(toolRoutes.list, serverInput(server));
  const isAsked = useIsAsked(server);
  const opened = tools.value?.find(({ mcpName }) => mcpName === name);
  if (opened) return <TryTool key={opened.id} server={server} tool={opened} />;
  const step = typeOf(server).tools ? "Edit the server to choose some." : "Refresh tools asks the server for them.";
  return (
    <Listing
      noun="tool"
      loaded={tools}
      searchName="find"
      columns={canEdit ? [...columns, ...switchColumns(server)] : columns}
      keyOf={({ id }) => id}
      linkOf={({ mcpName }) => linkTo({ tool: mcpName })}
      textOf={({ mcpName, description }) => [mcpName, description]}
      empty={
        isAsked ? (
          <Waiting>Asking {server.name} for its tools…</Waiting>
        ) : (
          <Empty icon="play" title="No tools yet" hint={canEdit ? step : "An editor of this folder can fetch them."} />
        )
      }
    />
  );
}
