import type { VNode } from "preact";
import { type User, userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { linkToPage } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, SwitchField } from "../forms/inputs.tsx";
import { toast } from "../ui/toasts.tsx";

export const adminHint = "An admin holds the whole hub, and decides what it executes.";

const roleOptions: Option[] = [
  ["", "No access"],
  ["user", "User: lists and calls"],
  ["editor", "Editor: also changes the folder and its assets"],
];

/** The form's values are `isAdmin`, and a role under each folder's key. */
export function RolesForm({ user, onClose }: { user: User; onClose(): void }): VNode {
  const { folders } = useWorkspace();
  const { name } = user;
  const held = Object.fromEntries(user.roles.map(({ folderKey, role }) => [folderKey, role]));
  const form = useForm<Values>({ isAdmin: user.isAdmin, ...held });

  const save = async ({ isAdmin, ...roles }: Values): Promise<void> => {
    for (const [folderKey, role] of Object.entries(roles)) {
      const before = held[folderKey];
      if (role === form.initial[folderKey] || role === before) continue;
      if (role) await send(userRoutes.grant, { folderKey, params: { name, role: String(role) } });
      else if (before) await send(userRoutes.revoke, { folderKey, params: { name, role: before } });
    }
    // Last, since an admin may be giving up their own right to do the rest.
    if (isAdmin !== form.initial.isAdmin) {
      await send(isAdmin ? userRoutes.grant : userRoutes.revoke, { params: { name, role: "admin" } });
    }
    toast(`Saved the roles of ${name}`);
    onClose();
  };
  return (
    <FormModal title={`Roles of ${name}`} verb="Save" form={form} onSubmit={save} onClose={onClose}>
      <SwitchField name="isAdmin" label="Admin" hint={adminHint} />
      {!form.values.isAdmin &&
        folders.map(({ Key, FullyQualifiedName }) => (
          <SelectField key={Key} name={Key} label={FullyQualifiedName} options={roleOptions} />
        ))}
      <p class="muted">
        To sign in or call a server, {name} needs a token from the <a href={linkToPage("tokens")}>Tokens</a> page.
      </p>
    </FormModal>
  );
}
