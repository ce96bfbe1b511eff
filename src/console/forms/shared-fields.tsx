import type { VNode } from "preact";
import * as v from "valibot";
import { headerSyntax } from "../../api/pairs.ts";
import { agentHub } from "../../api/route.ts";
import { slug } from "../../api/schema.ts";
import { useFolder, useWorkspace } from "../data/workspace.ts";
import { Field } from "./field.tsx";
import { useValue } from "./form.ts";
import { SwitchField, TextField } from "./inputs.tsx";
import { PairsField } from "./pairs-field.tsx";

interface IdentityProps {
  /** What comes before the folder in its URL. */
  route: "mcp" | "a2a/remote";
  /** The URL of one that is being edited. It no longer follows the name. */
  fixedUrl?: string;
}

/** The name of a server or agent, the URL that the name gives it, and its description. */
export function IdentityFields({ route, fixedUrl }: IdentityProps): VNode {
  const { publicUrl, organization, tenant } = useWorkspace().me;
  const { folderKey } = useFolder();
  const [name = ""] = useValue<string>("name");
  const folderUrl = `${publicUrl}/${organization}/${tenant}${agentHub}/${route}/${folderKey}/`;
  return (
    <>
      <TextField
        name="name"
        label="Name"
        isRequired
        isFirst
        problem={fixedUrl || !name ? undefined : v.safeParse(slug, name).issues?.[0].message}
        hint={
          fixedUrl ? "The URL keeps its slug." : "3 to 50 letters, digits and hyphens. It is also the slug in the URL."
        }
      />
      <Field name="previewUrl" label={fixedUrl ? "URL" : "Preview URL"}>
        {({ id }) => (
          <output id={id} aria-live="off">
            {fixedUrl ?? folderUrl}
            {!fixedUrl && <b>{name}</b>}
          </output>
        )}
      </Field>
      <TextField name="description" label="Description" rows={2} />
    </>
  );
}

export function HeadersField(): VNode {
  return <PairsField name="headers" label="Headers" syntax={headerSyntax} />;
}

export function RelayField(): VNode {
  return (
    <SwitchField name="useRelay" label="Use a relay" hint="Send requests from a machine that runs 'uip hub relay'." />
  );
}
