import type { VNode } from "preact";
import { hubRoutes } from "../../api/routes/hub.ts";
import { defaultSettings, type HubSettings, settingDescriptions, settingNames } from "../../api/settings.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { wholeNumber } from "../forms/draft.ts";
import { mergeEdits } from "../forms/edits.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { LinesField, TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { WhenLoaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";

type Name = keyof HubSettings;

export function EditSettingsButton(): VNode {
  return (
    <Button kind="primary" icon="edit" onClick={() => navigate({ edit: "settings" })}>
      Edit
    </Button>
  );
}

export function HubSettingsList(): VNode {
  const { edit } = useView();
  return (
    <WhenLoaded loaded={useRoute(hubRoutes.settings, {})}>
      {(settings) => (
        <div class="listing">
          <Table label="settings" rows={settingNames} columns={columnsFor(settings)} keyOf={(name) => name} />
          {edit && <SettingsForm settings={settings} onClose={() => replaceView({ edit: undefined })} />}
        </div>
      )}
    </WhenLoaded>
  );
}

function columnsFor(settings: HubSettings): Column<Name>[] {
  const value = (name: Name): VNode => {
    const [present, usual] = [shown(name, settings[name]), shown(name, defaultSettings[name])];
    return (
      <>
        {present} {present !== usual && <small>Default: {usual}</small>}
      </>
    );
  };
  return [
    { title: "Setting", width: "14em", cell: (name) => name },
    { title: "Value", width: "24%", cell: value },
    { title: "Meaning", cell: (name) => <span class="muted">{settingDescriptions[name]}</span> },
  ];
}

function shown(name: Name, value: HubSettings[Name]): string {
  if (Array.isArray(value)) return value.join(", ") || "none";
  if (name.includes("Bytes")) return value % 2 ** 20 ? `${value.toLocaleString()} bytes` : `${value / 2 ** 20} MiB`;
  return value.toLocaleString() + (name.endsWith("Seconds") ? " s" : "");
}

function SettingsForm({ settings, onClose }: { settings: HubSettings; onClose(): void }): VNode {
  const form = useForm(draftOf(settings));
  const save = async (edited: Values): Promise<void> => {
    const stored = draftOf(await send(hubRoutes.settings, {}));
    const draft = await mergeEdits(form.initial, edited, stored);
    if (!draft) return;
    // A setting that is not sent goes on following its default.
    const changed = settingNames.filter((name) => String(draft[name]) !== String(stored[name]));
    const body = Object.fromEntries(changed.map((name) => [name, settingIn(draft, name)]));
    await send(hubRoutes.changeSettings, { body });
    toast("Saved the settings");
    onClose();
  };
  return (
    <FormModal title="Edit settings" verb="Save" form={form} onSubmit={save} onClose={onClose}>
      {settingNames.map((name, index) => {
        const [usual, meaning] = [defaultSettings[name], settingDescriptions[name]];
        if (Array.isArray(usual))
          return <LinesField key={name} name={name} label={name} hint={`${meaning}. One a line.`} />;
        const hint = `${meaning}. Left blank, it is ${shown(name, usual)}.`;
        return <TextField key={name} name={name} label={name} kind="code" hint={hint} isFirst={index === 0} />;
      })}
    </FormModal>
  );
}

function draftOf(settings: HubSettings): Values {
  const entries = Object.entries(settings);
  return Object.fromEntries(entries.map(([name, value]) => [name, Array.isArray(value) ? value : String(value)]));
}

function settingIn(draft: Values, name: Name): unknown {
  const typed = draft[name];
  return typeof typed === "string" ? (wholeNumber(name, typed) ?? defaultSettings[name]) : typed;
}
