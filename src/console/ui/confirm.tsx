import type { VNode } from "preact";
import { Store, useStore } from "../data/store.ts";
import { Button } from "./button.tsx";
import { Modal } from "./modal.tsx";
import { toast } from "./toasts.tsx";

interface ConfirmRequest {
  title: string;
  consequence: string;
  /** The label of the button that confirms. */
  verb: string;
}

const pending = new Store<(ConfirmRequest & { answer(isYes: boolean): void }) | undefined>(undefined);

/** Asks the user to confirm. An earlier dialog that is still open counts as declined. */
export function confirm(request: ConfirmRequest): Promise<boolean> {
  pending.value?.answer(false);
  return new Promise((resolve) => {
    const answer = (isYes: boolean): void => {
      pending.set(undefined);
      resolve(isYes);
    };
    pending.set({ ...request, answer });
  });
}

interface RemoveButtonProps {
  name: string;
  consequence: string;
  remove(): Promise<unknown>;
  /** Shows the word, and not only the icon. */
  showsText?: boolean;
}

/** Asks for confirmation, removes, and shows a toast. */
export function RemoveButton({ name, consequence, remove, showsText }: RemoveButtonProps): VNode {
  const press = async (): Promise<void> => {
    if (!(await confirm({ title: `Remove ${name}?`, consequence, verb: "Remove" }))) return;
    await remove();
    toast(`Removed ${name}`);
  };
  return (
    <Button kind="quiet" icon="remove" label={showsText ? undefined : `Remove ${name}`} onClick={press}>
      {showsText && "Remove"}
    </Button>
  );
}

export function Confirmation(): VNode | null {
  const request = useStore(pending);
  if (!request) return null;
  return (
    <Modal shape="dialog" title={request.title} onClose={() => request.answer(false)}>
      <p class="sheet-body">{request.consequence}</p>
      <div class="sheet-foot">
        <Button onClick={() => request.answer(false)}>Cancel</Button>
        <Button kind="danger" onClick={() => request.answer(true)}>
          {request.verb}
        </Button>
      </div>
    </Modal>
  );
}
