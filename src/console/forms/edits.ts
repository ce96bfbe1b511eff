import { referencedAssets } from "../../api/asset-references.ts";
import { droppedSecrets, movesOrigin, type SettingsWithSecrets } from "../../api/secrets.ts";
import { confirm } from "../ui/confirm.tsx";
import type { Values } from "./form.ts";

/** Fields that are written but not read back, so there is no telling whether someone else has changed them. */
const writeOnly = ["tools", "swaggerContent", "agentCardJson", "SecretValue", "CredentialPassword"];

/**
 * Applies the user's edits on top of what someone else has saved since the form opened. It asks before overwriting
 * their changes, or sending anything to an origin that the user has not seen. Undefined if the user declines.
 */
export async function mergeEdits<V extends Values>(opened: V, mine: V, theirs: V): Promise<V | undefined> {
  const differs = (a: Values, b: Values, name: string): boolean =>
    JSON.stringify(a[name] ?? "") !== JSON.stringify(b[name] ?? "");
  const edited = Object.keys(mine).filter((name) => differs(opened, mine, name));
  const clashes = edited.some(
    (name) => writeOnly.includes(name) || (differs(opened, theirs, name) && differs(mine, theirs, name)),
  );
  const consequence = movesOrigin(opened, theirs)
    ? "They have pointed it at another origin, which your changes will then apply to."
    : clashes && "Where you have both changed a field, yours will replace theirs.";
  const title = "Someone else has changed this meanwhile";
  if (consequence && !(await confirm({ title, consequence, verb: "Save anyway" }))) return undefined;
  return { ...theirs, ...Object.fromEntries(edited.map((name) => [name, mine[name]])) };
}

/** Asks before an edit erases a secret, which cannot be read back, or sends an asset somewhere new. */
export async function confirmEdit(before: SettingsWithSecrets, after: SettingsWithSecrets): Promise<boolean> {
  const dropped = droppedSecrets(before, after).map(({ place }) => place);
  return (await mayErase(dropped)) && mayMoveAssets(before, after);
}

async function mayMoveAssets(before: SettingsWithSecrets, after: SettingsWithSecrets): Promise<boolean> {
  const carried = referencedAssets(after).filter((asset) => referencedAssets(before).includes(asset));
  if (carried.length === 0 || !movesOrigin(before, after)) return true;
  const consequence = `The URL now points at another origin, which will be sent the value of ${carried.join(" and ")}.`;
  return confirm({ title: "Send an asset to another origin?", consequence, verb: "Send and save" });
}

export async function mayErase(places: string[]): Promise<boolean> {
  if (places.length === 0) return true;
  const consequence = `The stored value of ${places.join(" and ")} will be erased, and cannot be brought back.`;
  return confirm({ title: "Erase a secret?", consequence, verb: "Erase and save" });
}
