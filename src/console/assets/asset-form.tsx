import type { VNode } from "preact";
import { assetReference } from "../../api/asset-references.ts";
import { type Asset, type AssetBody, type AssetType, assetRoutes, assetTypes } from "../../api/routes/assets.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { useFolder } from "../data/workspace.ts";
import { mayErase } from "../forms/edits.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { SelectField, SwitchField, TextField } from "../forms/inputs.tsx";
import { toast } from "../ui/toasts.tsx";

type Draft = Record<"Name" | "Description" | "StringValue" | "IntValue" | "SecretValue", string> &
  Record<"CredentialUsername" | "CredentialPassword", string> & { ValueType: AssetType; BoolValue: boolean };

/** Adds an asset or, given one, edits it. */
export function AssetForm({ asset, onClose }: { asset?: Asset; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  const form = useForm<Draft>({
    Name: asset?.Name ?? "",
    Description: asset?.Description ?? "",
    ValueType: asset?.ValueType ?? "Secret",
    StringValue: asset?.StringValue ?? "",
    IntValue: String(asset?.IntValue ?? ""),
    BoolValue: asset?.BoolValue ?? false,
    SecretValue: "",
    CredentialUsername: asset?.CredentialUsername ?? "",
    CredentialPassword: "",
  });
  const { Name, ValueType, Description } = form.values;
  const save = async (draft: Draft): Promise<void> => {
    const { initial } = form;
    const isRetyped = ValueType !== initial.ValueType;
    const wasHidden = asset && ["Secret", "Credential"].includes(initial.ValueType);
    if (wasHidden && isRetyped && !(await mayErase([initial.Name]))) return;
    // Send only what changed, so the rest keeps its stored value, even one that someone else has just saved.
    const given = Object.entries({ Description, ...valueIn(draft) }) as [keyof Draft, unknown][];
    const changed = given.filter(([name]) => !asset || isRetyped || draft[name] !== initial[name]);
    const body = { Name, ValueType, ...Object.fromEntries(changed) };
    if (asset) await send(assetRoutes.update, { params: { id: String(asset.Id) }, body });
    else await send(assetRoutes.create, { folderKey, body });
    toast(`${asset ? "Saved" : "Added"} ${Name}`);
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
          asset && Name.toLowerCase() !== asset.Name.toLowerCase() ? (
            <span class="warn">
              Calls to a server that refers to {assetReference(asset.Name)} will fail until you edit it.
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
