import type { VNode } from "preact";
import { type Process, processRoutes, processTypes } from "../../api/routes/processes.ts";
import { toolRoutes } from "../../api/routes/tools.ts";
import type { Server } from "../../api/server.ts";
import { type NewTool, type Tool, toolCategories } from "../../api/tool.ts";
import { send } from "../data/api.ts";
import { useLoad, useRows } from "../data/use-load.ts";
import { useFolder } from "../data/workspace.ts";
import { useValue } from "../forms/form.ts";
import { Checklist, type Option, SelectField } from "../forms/inputs.tsx";
import { serverInput } from "./actions.ts";

const howToAdd = <>This folder has no such process. An admin adds one on the Processes page.</>;

export function ProcessField(): VNode {
  const { folderKey } = useFolder();
  const { value, failure } = useRows(processRoutes.list, { folderKey });
  const options = value
    ?.filter(({ ProcessType }) => ProcessType === processTypes["mcp-server"])
    .map(({ Key, Name }): Option => [Key, Name]);
  return (
    <SelectField
      name="processKey"
      label="Process"
      isRequired
      options={[["", "Pick a process of category mcp-server"], ...(options ?? [])]}
      problem={failure?.message}
      hint={options?.length === 0 && howToAdd}
    />
  );
}

/** The server's tools as they were written, and one more for each process of the folder that it does not serve yet. */
export function PickedToolsField({ server }: { server?: Server }): VNode {
  const { folderKey } = useFolder();
  const [edited, setPicked] = useValue<NewTool[]>("tools");
  const { value, failure } = useLoad(folderKey, async () => {
    const stored = server ? (await send(toolRoutes.list, serverInput(server))).map(asWritten) : [];
    const { value: processes } = await send(processRoutes.list, { folderKey });
    const unserved = processes.filter(({ Key }) => !stored.some(({ targetIdentifier }) => targetIdentifier === Key));
    return { stored, offered: [...stored, ...unserved.flatMap((process) => toolFor(process, folderKey))] };
  });
  const idOf = (tool: NewTool): string => tool.mcpName ?? tool.targetIdentifier;
  const offered = value?.offered ?? [];
  return (
    <Checklist
      name="tools"
      label="Processes"
      problem={failure?.message}
      hint={value && offered.length === 0 ? howToAdd : "Each becomes a tool, and a call to it is a job."}
      choices={offered.map((tool) => ({ value: idOf(tool), title: tool.name, description: tool.description }))}
      chosen={(edited ?? value?.stored ?? []).map(idOf)}
      onChange={(ids) => setPicked(offered.filter((tool) => ids.includes(idOf(tool))))}
    />
  );
}

function asWritten({
  id: _id,
  enabled: _enabled,
  readOnly: _readOnly,
  annotations: _annotations,
  serverId: _serverId,
  createdAt: _made,
  updatedAt: _changed,
  ...tool
}: Tool): NewTool {
  return tool as NewTool;
}

function toolFor({ Key, Name, Description, ProcessType, Arguments }: Process, folderKey: string): NewTool[] {
  const processType = toolCategories.find((category) => processTypes[category] === ProcessType);
  if (!processType) return [];
  const target = { processType, targetIdentifier: Key, targetFolderKey: folderKey };
  const schemas = { inputSchema: Arguments?.Input, outputSchema: Arguments?.Output };
  return [{ name: Name, description: Description || Name, ...target, ...schemas }];
}
