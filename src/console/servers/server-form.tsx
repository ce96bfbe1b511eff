import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Server } from "../../api/server.ts";
import { type ServerTypeName, serverTypes } from "../../api/server-types/index.ts";
import type { ServerType } from "../../api/server-types/server-type.ts";
import { useFolder, useWorkspace } from "../data/workspace.ts";
import { requireDocument } from "../forms/draft.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Advanced, SelectField, SwitchField, TextField } from "../forms/inputs.tsx";
import { IdentityFields } from "../forms/shared-fields.tsx";
import { Code } from "../ui/code.tsx";
import { Icon } from "../ui/icon.tsx";
import { addPackage } from "./add-package.ts";
import { isolationTitles, typeLabels, typeNameOf } from "./labels.tsx";
import { PackageFields } from "./package-fields.tsx";
import { usePackageSource } from "./package-source.ts";
import { blankDraft, createServer, serverDraft, updateServer } from "./save.ts";
import { advancedFields, TypeFields, typeFields } from "./type-fields.tsx";

/** A package is a `command` server, but has a form of its own. */
type Kind = ServerTypeName | "package";

const { remote, ...otherLabels } = typeLabels;
const kindLabels = { remote, package: { title: "Package", icon: "server" }, ...otherLabels } as const;

function typeFor(kind: Kind): ServerType {
  return serverTypes[kind === "package" ? "command" : kind];
}

/** Adds a server or, given one, edits it. */
export function ServerForm({ server: latest, onClose }: { server?: Server; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  // Keep the version that the form opened with, so that a reload does not change what counts as an edit.
  const [server] = useState(latest);
  const [kind, setKind] = useState<Kind>(server ? typeNameOf(server) : "remote");
  const form = useForm(server ? serverDraft(server) : blankDraft);
  const source = usePackageSource();
  const type = typeFor(kind);
  const registersItself = !server && kind === "selfhosted";

  const save = async (draft: Values): Promise<void> => {
    if ("swaggerUrl" in type.fields) requireDocument(["swaggerUrl", "swaggerContent"], draft, server && form.initial);
    if (kind === "package") await addPackage(source, folderKey, draft);
    else if (!server) await createServer(type, folderKey, draft);
    else if (!(await updateServer(server, draft))) return;
    onClose();
  };
  const verb = server ? "Save" : "Add";
  return (
    <FormModal
      title={server ? `Edit ${server.name}` : "Add MCP Server"}
      verb={registersItself ? undefined : verb}
      form={form}
      onSubmit={save}
      onClose={onClose}
    >
      {!server && <TypePicker picked={kind} onPick={setKind} />}
      {registersItself ? (
        <HostingGuide />
      ) : kind === "package" ? (
        <PackageFields source={source} />
      ) : (
        <>
          <IdentityFields route="mcp" fixedUrl={server?.mcpUrl} />
          <TypeFields key={kind} from={typeFields} type={type} server={server} />
          <Advanced>
            <TypeFields from={advancedFields} type={type} server={server} />
            <SelectField
              name="isolation"
              label="Isolation"
              options={Object.entries(isolationTitles)}
              hint="Who shares a child process or an upstream session."
            />
            <TextField name="version" label="Version" placeholder="1.0.0" />
            <SwitchField
              name="pinTools"
              label="Pin tools"
              hint="Hide a tool that changes, until the change is accepted."
            />
            <SwitchField name="isActive" label="Active" hint="An inactive server cannot be called." />
          </Advanced>
        </>
      )}
    </FormModal>
  );
}

function TypePicker({ picked, onPick }: { picked: Kind; onPick(kind: Kind): void }): VNode {
  const { isAdmin } = useWorkspace().me;
  const allowed = (Object.keys(kindLabels) as Kind[]).filter(
    (name) => isAdmin || typeFor(name).create.access !== "admin",
  );
  return (
    <div>
      <fieldset class="type-picker" aria-label="Type">
        {allowed.map((name) => (
          <label key={name}>
            <input type="radio" name="type" checked={name === picked} onChange={() => onPick(name)} />
            <Icon name={kindLabels[name].icon} />
            {kindLabels[name].title}
          </label>
        ))}
      </fieldset>
      <p class="field-note">
        {picked === "package"
          ? "Installs an npm package or a bundle, with no need for Node"
          : serverTypes[picked].summary}
        .
      </p>
    </div>
  );
}

function HostingGuide(): VNode {
  const { publicUrl } = useWorkspace().me;
  const { folderKey } = useFolder();
  const commands = [
    `uip login --authority ${publicUrl} --token env.UIP_TOKEN`,
    `uip agenthub mcp host my-server --folder-key ${folderKey} -- <command…>`,
  ];
  return (
    <>
      <p>
        A self-hosted server registers itself. On the machine where it lives, put one of your tokens in{" "}
        <code>UIP_TOKEN</code> and run:
      </p>
      <Code text={commands.join("\n")} what="commands" />
    </>
  );
}
