import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FolderTools } from "../../api/routes/toolsets.ts";
import { chooser, servedAs, type ToolsetMode } from "../../api/toolset.ts";
import { Field } from "../forms/field.tsx";
import { useEnclosingForm } from "../forms/form.ts";
import { counted } from "../ui/format.ts";
import { type Globs, withTicks } from "./choice.ts";
import { describeOffer } from "./offer.tsx";

type Tool = FolderTools["tools"][number];

/** Ticks the form's `include` and `exclude`, and says what a client would get. Here, no `include` is no tool. */
export function ToolPicker({ offered, onTick }: { offered: FolderTools; onTick(): void }): VNode {
  const form = useEnclosingForm();
  const globs = form.values as Globs;
  const servers = [...Map.groupBy(offered.tools, ({ server }) => server)].map(([server, tools]) => {
    const chooses = chooser(globs, server);
    return { server, tools, ticked: globs.include.length > 0 ? tools.filter(({ tool }) => chooses(tool)) : [] };
  });
  const chosen = servers.flatMap(({ ticked }) => ticked);
  const mode = servedAs(form.values.mode as ToolsetMode, chosen.length);
  const tokenEstimate =
    mode === "search" ? offered.searchTokenEstimate : chosen.reduce((sum, tool) => sum + tool.tokenEstimate, 0);
  const names = (tools: Tool[]): string[] => tools.map(({ tool }) => tool);
  return (
    <Field
      name="include"
      label="Tools"
      layout="group"
      hint={describeOffer({ servedAs: mode, toolCount: chosen.length, tokenEstimate })}
    >
      {() => (
        <div class="checklist tool-picker">
          {servers.length === 0 && <p class="muted">No server in this folder has stored tools yet.</p>}
          {servers.map((one) => (
            <ServerTools
              key={one.server}
              {...one}
              onChange={(ticked) => {
                form.set(withTicks(globs, one.server, names(one.tools), names(ticked)));
                onTick();
              }}
            />
          ))}
        </div>
      )}
    </Field>
  );
}

interface ServerToolsProps {
  server: string;
  tools: Tool[];
  ticked: Tool[];
  onChange(ticked: Tool[]): void;
}

/** Its tools are drawn only while it is open, since a folder may have thousands. */
function ServerTools({ server, tools, ticked, onChange }: ServerToolsProps): VNode {
  const [isOpen, setOpen] = useState(ticked.length > 0 && ticked.length < tools.length);
  const hasAll = ticked.length === tools.length;
  const toggle = (tool: Tool): void =>
    onChange(ticked.includes(tool) ? ticked.filter((other) => other !== tool) : [...ticked, tool]);
  return (
    <>
      <div class="tool-picker-server">
        <label>
          <input
            type="checkbox"
            checked={hasAll}
            indeterminate={!hasAll && ticked.length > 0}
            onChange={() => onChange(ticked.length > 0 ? [] : tools)}
          />
          <strong>{server}</strong>
        </label>
        <button type="button" aria-expanded={isOpen} aria-label={`Tools of ${server}`} onClick={() => setOpen(!isOpen)}>
          {ticked.length} of {counted(tools.length, "tool")}
        </button>
      </div>
      {isOpen &&
        tools.map((tool) => (
          <label key={tool.name} class="tool-picker-tool">
            <input type="checkbox" checked={ticked.includes(tool)} onChange={() => toggle(tool)} />
            {tool.tool}
            <span class="muted">{tool.description}</span>
          </label>
        ))}
    </>
  );
}
