import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { assetReference } from "../../api/asset-references.ts";
import { type Asset, type AssetBody, type AssetType, assetRoutes, assetTypes } from "../../api/routes/assets.ts";
import { describeDependent } from "../../api/routes/removals.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { mayErase, mergeEdits } from "../forms/edits.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { SelectField, SwitchField, TextField } from "../forms/inputs.tsx";
import { toast } from "../ui/toasts.ts";

type Draft = Record<"Name" | "Description" | "StringValue" | "IntValue" | "SecretValue", string> &
  Record<"CredentialUsername" | "CredentialPassword", string> & { ValueType: AssetType; BoolValue: boolean };

/** Adds an asset or, given one, edits it as it was when the form opened. */
export function AssetForm({ row, onClose }: { row?: Asset; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  const { name = "" } = useView();
  const [asset] = useState(row);
  const form = useForm(draftOf(asset ?? { Name: name, ValueType: "Secret" }));
  const { Name, ValueType } = form.values;
  const save = async (draft: Draft): Promise<void> => {
    const saved = asset
      ? await updateAsset(asset, draft)
      : await send(assetRoutes.create, { folderKey, body: bodyOf(draft) });
    if (!saved) return;
    toast(`${asset ? "Saved" : "Added"} ${saved.Name}`);
    onClose();
  };
  const hint =
    asset?.ValueType === ValueType
      ? "Leave it blank to keep the stored one."
      : "It is never shown again. For a header, include any prefix such as 'Bearer '.";
  return (
    <FormModal
      title={asset ? `Edit ${asset.Name}` : "Add asset"}
      verb={asset ? "Save" : "Add"}
      form={form}
      onSubmit={save}
      onClose={onClose}
    >
      <TextField
        name="Name"
        label="Name"
        isRequired
        isFirst
        hint={
          asset?.UsedBy?.length && Name.toLowerCase() !== asset.Name.toLowerCase() ? (
            <span class="warn">
              These refer to {assetReference(asset.Name)}, and will fail until you edit them:{" "}
              {asset.UsedBy.map(describeDependent).join(", ")}.
            </span>
          ) : (
            <>
              Servers refer to it as <code>{assetReference(Name || "Name")}</code>
            </>
          )
        }
      />
      <SelectField name="ValueType" label="Type" options={assetTypes.map((type) => [type, type])} />
      {ValueType === "Secret" && <TextField name="SecretValue" label="Value" kind="secret" rows={1} hint={hint} />}
      {ValueType === "Text" && <TextField name="StringValue" label="Value" kind="code" rows={2} />}
      {ValueType === "Integer" && <TextField name="IntValue" label="Value" kind="code" />}
      {ValueType === "Bool" && <SwitchField name="BoolValue" label="Value" />}
      {ValueType === "Credential" && (
        <>
          <TextField name="CredentialUsername" label="User name" />
          <TextField name="CredentialPassword" label="Password" kind="secret" hint={hint} />
        </>
      )}
      <TextField name="Description" label="Description" rows={2} />
    </FormModal>
  );
}

function draftOf(asset: Partial<Asset> & Pick<Asset, "Name" | "ValueType">): Draft {
  const { Name, ValueType, Description = "", StringValue = "", BoolValue = false, CredentialUsername = "" } = asset;
  const shown = { Name, ValueType, Description, StringValue, BoolValue, CredentialUsername };
  return { ...shown, IntValue: String(asset.IntValue ?? ""), SecretValue: "", CredentialPassword: "" };
}

/** `opened` is the version that the edits began from. Returns what was saved, or undefined if the user cancelled. */
async function updateAsset(opened: Asset, edited: Draft): Promise<Draft | undefined> {
  const { value: all } = await send(assetRoutes.list, { folderKey: opened.FolderKey });
  const asset = all.find(({ Key }) => Key === opened.Key);
  if (!asset) throw new Failure("not_found", `Someone has removed ${opened.Name} meanwhile.`);
  if (asset.ValueType !== opened.ValueType) {
    throw new Failure("stale", `Someone has made ${asset.Name} a ${asset.ValueType} asset meanwhile.`, {
      instructions: "Close this form, and open it again.",
    });
  }
  const draft = asset.Etag === opened.Etag ? edited : await mergeEdits(draftOf(opened), edited, draftOf(asset));
  if (!draft) return undefined;
  const erases = ["Secret", "Credential"].includes(asset.ValueType) && draft.ValueType !== asset.ValueType;
  if (erases && !(await mayErase([asset.Name]))) return undefined;
  await send(assetRoutes.update, { params: { id: String(asset.Id) }, ifMatch: asset.Etag, body: bodyOf(draft) });
  return draft;
}

function bodyOf(draft: Draft): AssetBody {
  const { Name, ValueType, Description } = draft;
  return { Name, ValueType, Description, ...valueIn(draft) };
}

/** A blank secret is left out, which keeps the stored one. */
function valueIn(draft: Draft): Partial<AssetBody> {
  switch (draft.ValueType) {
    case "Secret":
      return { SecretValue: withoutStrayBreak(draft.SecretValue) || undefined };
    case "Credential":
      return {
        CredentialUsername: draft.CredentialUsername,
        CredentialPassword: draft.CredentialPassword || undefined,
      };
    case "Text":
      return { StringValue: withoutStrayBreak(draft.StringValue) };
    case "Bool":
      return { BoolValue: draft.BoolValue };
    case "Integer":
      if (!/^\s*-?\d+\s*$/.test(draft.IntValue)) throw invalidField("IntValue", "must be a whole number, in digits.");
      return { IntValue: Number(draft.IntValue) };
  }
}

/** One line is often copied with its line break, which no header can carry. Several, as in a PEM key, stay whole. */
function withoutStrayBreak(value: string): string {
  return value.replace(/^(.*)\n+$/, "$1");
}
