import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { toolsetRoutes } from "../../api/routes/toolsets.ts";
import { maxDirectTools, type Toolset, type ToolsetChange, toolsetDefaults } from "../../api/toolset.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { replaceView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { mergeEdits } from "../forms/edits.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Advanced, LinesField, type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { IdentityFields } from "../forms/shared-fields.tsx";
import { WhenLoaded } from "../ui/states.tsx";
import { toastResult } from "../ui/toasts.ts";
import { ToolPicker } from "./tool-picker.tsx";

type Draft = Required<ToolsetChange> & { name: string };

const modes: Option[] = [
  ["auto", `Automatic: list up to ${maxDirectTools} tools, search beyond that`],
  ["direct", "List every tool"],
  ["search", "Offer a search"],
];

/** Adds a toolset or, given one, edits it as it was when the form opened. */
export function ToolsetForm({ toolset: latest, onClose }: { toolset?: Toolset; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  const [toolset] = useState(latest);
  const form = useForm<Draft>(toolset ? draftOf(toolset) : { name: "", ...toolsetDefaults });
  const offered = useRoute(toolsetRoutes.tools, { folderKey });
  // A tick rewrites the globs. Their fields have this count in their keys, so that they show the new ones.
  const [ticks, setTicks] = useState(0);

  const save = async (draft: Draft): Promise<void> => {
    if (draft.include.length === 0) throw invalidField("include", "choose at least one tool.");
    if (toolset) {
      if (await update(toolset, draft)) onClose();
      return;
    }
    const { name, ...settings } = draft;
    const created = await send(toolsetRoutes.create, { folderKey, body: { slug: name, ...settings } });
    toastResult("Added", { ...created, name });
    onClose();
    replaceView({ open: created.slug });
  };
  return (
    <FormModal
      title={toolset ? `Edit ${toolset.slug}` : "Add toolset"}
      verb={toolset ? "Save" : "Add"}
      form={form}
      onSubmit={save}
      onClose={onClose}
    >
      {toolset ? <TextField name="description" label="Description" rows={2} /> : <IdentityFields route="mcp" />}
      <WhenLoaded loaded={offered}>
        {(all) => <ToolPicker offered={all} onTick={() => setTicks(ticks + 1)} />}
      </WhenLoaded>
      <SelectField name="mode" label="Mode" options={modes} />
      <Advanced>
        <LinesField
          key={`include ${ticks}`}
          name="include"
          label="Include"
          hint="Globs over server/tool, one a line."
        />
        <LinesField key={`exclude ${ticks}`} name="exclude" label="Exclude" hint="These win over Include and ticks." />
      </Advanced>
    </FormModal>
  );
}

/** A stored toolset with no `include` has every tool. In the form that would mean no tool, so it becomes `*`. */
function draftOf({ slug, description, include, exclude, mode }: Toolset): Draft {
  return { name: slug, description, include: include.length > 0 ? include : ["*"], exclude, mode };
}

/** `opened` is the version that the edits began from. Returns false if the user cancelled. */
async function update(opened: Toolset, edited: Draft): Promise<boolean> {
  const target = { folderKey: opened.folderKey, params: { slug: opened.slug } };
  const stored = await send(toolsetRoutes.get, target);
  const draft = stored.etag === opened.etag ? edited : await mergeEdits(draftOf(opened), edited, draftOf(stored));
  if (!draft) return false;
  const { name, ...body } = draft;
  toastResult("Saved", { ...(await send(toolsetRoutes.update, { ...target, ifMatch: stored.etag, body })), name });
  return true;
}
