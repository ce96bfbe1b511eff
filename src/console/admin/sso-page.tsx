import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { removalRoutes } from "../../api/routes/removals.ts";
import { type SsoStatus, ssoRoutes } from "../../api/routes/sso.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { mergeEdits } from "../forms/edits.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Advanced, TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Facts } from "../ui/labels.tsx";
import { Page } from "../ui/page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import { Empty, Notice, WhenLoaded } from "../ui/states.tsx";
import { toast } from "../ui/toasts.ts";

export function SsoPage(): VNode {
  const loaded = useRoute(ssoRoutes.get, {});
  const [warnings, setWarnings] = useState<string[]>([]);
  const { edit } = useView();
  const openForm = (): void => navigate({ edit: "sso" });
  const actions = loaded.value?.isOn && (
    <>
      <RemoveButton
        name="single sign-on"
        showsText
        consequence="Those who came by it stay as users, but lose their tokens and the groups that the provider gave them."
        preview={() => send(removalRoutes.sso, {})}
        remove={() => send(ssoRoutes.clear, {})}
      />
      <Button kind="primary" icon="edit" onClick={openForm}>
        Edit
      </Button>
    </>
  );
  return (
    <Page title="Single sign-on" action={actions}>
      <WhenLoaded loaded={loaded}>
        {(status) => (
          <>
            {status.isOn ? (
              <Settings status={status} warnings={warnings} />
            ) : (
              <Empty
                icon="globe"
                title="Single sign-on is off"
                hint="With an OpenID Connect provider, people sign in with the account that they already have."
              >
                <Button kind="primary" onClick={openForm}>
                  Set it up
                </Button>
              </Empty>
            )}
            {edit && <SsoForm status={status} onSaved={setWarnings} />}
          </>
        )}
      </WhenLoaded>
    </Page>
  );
}

function Settings({ status, warnings }: { status: SsoStatus; warnings: string[] }): VNode {
  const facts = {
    Issuer: status.issuer,
    "Client ID": status.clientId,
    "Redirect URI": status.redirectUri,
    "Groups claim": status.groupsClaim,
    "Allowed domains": status.allowedDomains?.join(", ") || "Any",
    "More scopes": status.scope,
  };
  return (
    <div class="sheet-body">
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <Facts facts={facts} />
    </div>
  );
}

type Draft = Record<"issuer" | "clientId" | "clientSecret" | "groupsClaim" | "scope" | "allowedDomains", string>;

function draftOf(status: SsoStatus): Draft {
  const { issuer = "", clientId = "", clientSecret = "", groupsClaim = "", scope = "", allowedDomains = [] } = status;
  return { issuer, clientId, clientSecret, groupsClaim, scope, allowedDomains: allowedDomains.join(", ") };
}

function SsoForm({ status, onSaved }: { status: SsoStatus; onSaved(warnings: string[]): void }): VNode {
  const form = useForm(draftOf(status));
  const close = (): void => replaceView({ edit: undefined });
  const save = async (edited: Draft): Promise<void> => {
    const values = await mergeEdits(form.initial, edited, draftOf(await send(ssoRoutes.get, {})));
    if (!values) return;
    const body = {
      ...values,
      clientSecret: values.clientSecret.trim() || undefined,
      groupsClaim: values.groupsClaim.trim() || undefined,
      scope: values.scope.trim() || undefined,
      allowedDomains: values.allowedDomains.match(/[^\s,]+/g) ?? [],
    };
    onSaved((await send(ssoRoutes.set, { body })).warnings ?? []);
    toast("Saved single sign-on");
    close();
  };
  return (
    <FormModal title="Single sign-on" verb="Save" form={form} onSubmit={save} onClose={close}>
      <p class="muted">Register a web application at your provider, with this redirect URI:</p>
      <Code text={status.redirectUri} what="redirect URI" />
      <TextField name="issuer" label="Issuer" kind="code" placeholder="https://login.example.com" isRequired isFirst />
      <TextField name="clientId" label="Client ID" kind="code" isRequired />
      <TextField name="clientSecret" label="Client secret" kind="secret" />
      <TextField
        name="allowedDomains"
        label="Allowed domains"
        placeholder="example.com"
        hint="Only people with a verified email address in one of these get in. With none, anyone at the provider does, with no role."
      />
      <Advanced>
        <TextField name="groupsClaim" label="Groups claim" kind="code" placeholder="groups" />
        <TextField name="scope" label="More scopes" kind="code" />
      </Advanced>
    </FormModal>
  );
}
