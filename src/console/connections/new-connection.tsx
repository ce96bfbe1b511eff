import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { signInRedirectPath } from "../../api/route.ts";
import {
  agentUserConnectionRoutes,
  type Connection,
  connectionRoutes,
  connectorKeys,
  type SignIn,
  serverUserConnectionRoutes,
} from "../../api/routes/connections.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { canEdit, useFolder, useWorkspace } from "../data/workspace.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Advanced, type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { RelayField } from "../forms/shared-fields.tsx";
import { toast, toastFailure } from "../ui/toasts.ts";
import { SignInDialog } from "./sign-in-dialog.tsx";

export type Protocol = keyof typeof connectorKeys;

export const protocols = {
  mcp: { title: "MCP server", userConnections: serverUserConnectionRoutes },
  a2a: { title: "A2A agent", userConnections: agentUserConnectionRoutes },
} satisfies Record<Protocol, object>;

const grantOptions: Option[] = [
  ["", "A person signs in, in the browser"],
  ["client-credentials", "Client credentials, with no person"],
];

interface NewConnectionProps {
  /** If not given, the form asks for it. */
  protocol?: Protocol;
  url?: string;
  useRelay?: boolean;
  /** The slug of the server or agent for which the user wants a connection of their own. */
  personalFor?: string;
  /** The slug of the saved agent at `url`, whose stored card says where to sign in. */
  savedAgent?: string;
  onClose(made?: Connection): void;
}

export function NewConnection(props: NewConnectionProps): VNode {
  const { protocol, url = "", useRelay, personalFor, savedAgent, onClose } = props;
  const { me, folders: all } = useWorkspace();
  const { folderKey: current } = useFolder();
  const blank = {
    name: "",
    clientId: "",
    clientSecret: "",
    scope: "",
    resource: "",
    issuer: "",
    tokenUrl: "",
    authorizationUrl: "",
    grant: "",
  };
  const form = useForm({ ...blank, url, useRelay, folderKey: current, kind: protocol ?? "mcp" });
  const [signIn, setSignIn] = useState<SignIn>();

  const start = async ({ folderKey, kind, ...typed }: typeof form.values): Promise<void> => {
    const attachTo = personalFor ?? (typed.url === url && folderKey === current ? savedAgent : undefined);
    if (!attachTo && !typed.url) throw invalidField("url", "is required.");
    const given = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
    const own = attachTo
      ? { attachTo, attach: !savedAgent, personal: !savedAgent, url: undefined, useRelay: undefined }
      : {};
    const body = { connectorKey: connectorKeys[kind], ...given, ...own };
    setSignIn(await send(connectionRoutes.create, { folderKey, body }));
  };
  if (signIn) {
    // The sign-in may have finished since the dialog last asked.
    const giveUp = (): void => {
      setSignIn(undefined);
      send(connectionRoutes.discard, { params: { id: signIn.connection.id } }).then(({ kept }) => {
        if (!kept) return;
        toast(`Signed in to ${kept.name}`);
        onClose(kept);
      }, toastFailure);
    };
    return <SignInDialog signIn={signIn} onSignedIn={onClose} onCancel={giveUp} />;
  }
  const kinds = Object.entries(protocols).map(([key, { title }]): Option => [key, title]);
  const isMachine = form.values.grant === "client-credentials";
  const clientFields = (
    <>
      <TextField
        name="clientId"
        label="Client ID"
        isRequired={isMachine}
        hint={
          isMachine
            ? undefined
            : `Only if the OAuth server does not register clients itself. The redirect URI is ${me.publicUrl}${signInRedirectPath}`
        }
      />
      <TextField name="clientSecret" label="Client secret" kind="secret" isRequired={isMachine} />
    </>
  );
  const folders = all.filter(canEdit).map(({ Key, FullyQualifiedName }): Option => [Key, FullyQualifiedName]);
  return (
    <FormModal
      shape="dialog"
      title={personalFor ? "Use your own account" : "Add connection"}
      verb="Sign in"
      form={form}
      onSubmit={start}
      onClose={() => onClose()}
    >
      {personalFor ? (
        <p>You sign in at the OAuth server of {personalFor}. Nobody else can use the connection.</p>
      ) : (
        <>
          {!protocol && <SelectField name="kind" label="For" options={kinds} />}
          <TextField
            name="url"
            label="Server URL"
            kind="code"
            hint="The connection works for this URL only."
            isRequired
            isFirst
          />
          <TextField name="name" label="Connection name" />
          <SelectField
            name="folderKey"
            label="Folder"
            options={folders}
            hint="Its editors can attach the connection."
          />
          <SelectField name="grant" label="Grant" options={grantOptions} />
          {isMachine && clientFields}
        </>
      )}
      <Advanced>
        {!isMachine && clientFields}
        <TextField name="scope" label="Scope" hint="By default, what the server asks for." />
        <TextField
          name="resource"
          label="Resource"
          kind="code"
          hint="By default, what the server advertises. Entra wants its api:// name, or none."
        />
        {!personalFor && (
          <>
            <TextField
              name="issuer"
              label="Issuer"
              kind="code"
              hint="The OAuth server, if the server does not name it."
            />
            {!isMachine && <TextField name="authorizationUrl" label="Authorization URL" kind="code" />}
            <TextField
              name="tokenUrl"
              label="Token URL"
              kind="code"
              hint="If the OAuth server publishes no metadata."
            />
            <RelayField />
          </>
        )}
      </Advanced>
    </FormModal>
  );
}
