import type { ComponentChildren, VNode } from "preact";
import { type Dependent, describeDependent, type Removal } from "../../api/routes/removals.ts";
import { useWorkspace, type Workspace } from "../data/workspace.ts";
import { Button } from "./button.tsx";
import { confirm, decline } from "./confirm.tsx";
import { capitalized } from "./format.ts";
import { linkToPanel } from "./remedy.tsx";
import { Notice } from "./states.tsx";
import { toast } from "./toasts.ts";

interface RemoveButtonProps {
  name: string;
  /** The user that it belongs to. */
  owner?: string;
  consequence: string;
  /** Asks the hub what else would go or break. Left out if nothing can depend on it. */
  preview?(): Promise<Removal>;
  remove(): Promise<unknown>;
  /** Shows the word, and not only the icon. */
  showsText?: boolean;
}

/** Lists what a removal does and asks for confirmation, then removes and shows a toast. */
export function RemoveButton({ name, owner, consequence, preview, remove, showsText }: RemoveButtonProps): VNode {
  const workspace = useWorkspace();
  const whose = owner && owner !== workspace.me.name ? `${owner}'s ${name}` : name;
  const press = async (): Promise<void> => {
    const { removes = [], breaks = [], blockedBy = [], signsOutCaller }: Partial<Removal> = (await preview?.()) ?? {};
    const list = (title: string, dependents: Dependent[]): ComponentChildren =>
      dependents.length > 0 && <Dependents {...{ title, dependents, workspace }} />;
    if (blockedBy.length > 0) {
      await confirm({ title: `${whose} is in use`, consequence: list("First edit or remove", blockedBy) });
      return;
    }
    const effects = (
      <>
        {signsOutCaller && <Notice tone="warn">This is you: removing it signs you out.</Notice>}
        <p>{consequence}</p>
        {list("Removed with it", removes)}
        {list("Stops working", breaks)}
      </>
    );
    if (!(await confirm({ title: `Remove ${whose}?`, consequence: effects, verb: "Remove" }))) return;
    await remove();
    toast(`Removed ${whose}`);
  };
  return (
    <Button kind="quiet" icon="remove" label={showsText ? undefined : `Remove ${whose}`} onClick={press}>
      {showsText && "Remove"}
    </Button>
  );
}

interface DependentsProps {
  title: string;
  dependents: Dependent[];
  workspace: Workspace;
}

function Dependents({ title, dependents, workspace }: DependentsProps): VNode {
  const item = (dependent: Dependent): ComponentChildren => {
    const { kind, name: slug, folder: path } = dependent;
    const text = dependent.owner ? describeDependent(dependent) : capitalized(describeDependent(dependent));
    const folderKey = workspace.folders.find(({ FullyQualifiedName }) => FullyQualifiedName === path)?.Key;
    if (!folderKey || (kind !== "server" && kind !== "agent")) return text;
    return (
      <a href={linkToPanel({ kind: `${kind}s`, slug, folderKey })} onClick={decline}>
        {text}
      </a>
    );
  };
  return (
    <section aria-label={title}>
      <strong>{title}</strong>
      <ul>
        {dependents.map((dependent, index) => (
          <li key={index}>{item(dependent)}</li>
        ))}
      </ul>
    </section>
  );
}

/** For a list's cell: where an asset or connection is used. */
export function UsedBy({ dependents = [] }: { dependents?: Dependent[] }): VNode {
  if (dependents.length === 0) return <span class="muted">nothing</span>;
  const names = [...new Set(dependents.map(({ name }) => name))];
  return (
    <span title={dependents.map(describeDependent).join("\n")}>
      {names.slice(0, 3).join(", ")}
      {names.length > 3 && ` and ${names.length - 3} more`}
    </span>
  );
}
