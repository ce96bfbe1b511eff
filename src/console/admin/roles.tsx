import type { VNode } from "preact";
import type { Role, User } from "../../api/routes/users.ts";
import { useWorkspace } from "../data/workspace.ts";
import type { Values } from "../forms/form.ts";
import { type Option, SelectField, SwitchField } from "../forms/inputs.tsx";

// The roles of a user or a group. A form holds them as `isAdmin`, and a role under each folder's key.

type Holder = Pick<User, "isAdmin" | "roles">;

export const adminHint = "An admin holds the whole hub, and decides what it executes.";

const roleOptions: Option[] = [
  ["", "No access"],
  ["reader", "Reader: lists, and calls read-only tools"],
  ["user", "User: lists and calls"],
  ["editor", "Editor: also changes the folder and its assets"],
];

export function accessOf({ isAdmin, roles, groups = [] }: Holder & { groups?: string[] }): string {
  if (isAdmin) return "Admin of the hub";
  const own = roles.map(({ role, folderPath }) => `${role} in ${folderPath}`);
  return [...own, ...groups.map((name) => `member of ${name}`)].join(", ") || "No role yet";
}

export function roleValues({ isAdmin, roles }: Holder): Values {
  return { isAdmin, ...Object.fromEntries(roles.map(({ folderKey, role }) => [folderKey, role])) };
}

/** Only what was edited, so that another admin's changes are not overwritten. */
export function editedRoles(
  values: Values,
  initial: Values,
): { isAdmin?: boolean; roles: { folderKey: string; role?: Role }[] } {
  const edited = Object.entries(values).filter(([field, value]) => value !== (initial[field] ?? ""));
  const { isAdmin, ...byFolder } = Object.fromEntries(edited);
  const roles = Object.entries(byFolder).map(([folderKey, role]) => ({ folderKey, role: (role as Role) || undefined }));
  return { isAdmin: isAdmin as boolean | undefined, roles };
}

export function RoleFields({ values }: { values: Values }): VNode {
  const { folders } = useWorkspace();
  return (
    <>
      <SwitchField name="isAdmin" label="Admin" hint={adminHint} />
      {!values.isAdmin &&
        folders.map(({ Key, FullyQualifiedName }) => (
          <SelectField key={Key} name={Key} label={FullyQualifiedName} options={roleOptions} />
        ))}
    </>
  );
}
