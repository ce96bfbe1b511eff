import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Failure, Registration } from "../../diagnostics/failure.ts";
import { signInAgain } from "../connections/sign-in-again.ts";
import { linkToPage, type View } from "../data/view.ts";
import { canEdit, WorkspaceContext } from "../data/workspace.ts";
import { adviceFor } from "./advice.ts";
import { Button } from "./button.tsx";
import { capitalized } from "./format.ts";

/** How to fix a failure: a button or link for a user who can, and otherwise whom to ask. */
export function Remedy({ failure }: { failure: Failure }): VNode | null {
  const { folders = [], folder: picked } = useContext(WorkspaceContext) ?? {};
  const folderOf = (key: string): typeof picked => folders.find(({ Key }) => Key === key);
  const forEditors = (folderKey: string, task: string, href: string): VNode =>
    canEdit(folderOf(folderKey)) ? <Step href={href}>{task}</Step> : <p>Ask an editor of this folder to {task}.</p>;

  const { action } = failure.details;
  switch (action?.kind) {
    case "sign-in":
      if (!action.isPersonal && !canEdit(picked)) return <p>Ask an editor of this folder to sign in again.</p>;
      return <Button onClick={() => signInAgain(action.connectionId)}>Sign in again</Button>;
    case "replace-connection": {
      const { target } = action;
      if (action.isPersonal) return <Step href={linkToPanel(target, { tab: "connect" })}>change your connection</Step>;
      return forEditors(target.folderKey, "pick another connection", linkToPanel(target, { edit: "settings" }));
    }
    case "give-credentials": {
      const href = linkToPanel({ ...action, kind: "servers" }, { edit: "settings" });
      return forEditors(action.folderKey, "add a connection or correct the headers", href);
    }
    case "detach-connection":
      return (
        <>
          <p>First give each another connection, or none.</p>
          {action.from.map((user) =>
            forEditors(user.folderKey, `edit ${user.slug}`, linkToPanel(user, { edit: "settings" })),
          )}
        </>
      );
    case "review-tools": {
      const href = linkToPanel({ ...action, kind: "servers" }, { tab: "changes" });
      return forEditors(action.folderKey, "review the changes", href);
    }
    case "add-asset": {
      const { name, folderKey } = action;
      return forEditors(folderKey, `add ${name}`, linkToPage("assets", { folder: folderKey, add: "asset", name }));
    }
    case "grant-role":
      return <p>Ask an admin of this hub for the {action.role} role.</p>;
    default: {
      const advice = adviceFor(failure);
      return advice ? <p>{advice}</p> : null;
    }
  }
}

/** A link to the panel of a server or agent. */
export function linkToPanel({ kind, slug, folderKey }: Registration, view?: View): string {
  return linkToPage(kind, { folder: folderKey, open: slug, ...view });
}

function Step({ href, children }: { href: string; children: string }): VNode {
  return (
    <a class="button" href={href}>
      {capitalized(children)}
    </a>
  );
}
