import type { ComponentChildren, VNode } from "preact";
import { Store, useStore } from "../data/store.ts";
import { Button } from "./button.tsx";
import { Modal } from "./modal.tsx";

interface ConfirmRequest {
  title: string;
  consequence: ComponentChildren;
  /** The label of the button that confirms. Without one, the dialog only says why it cannot be done. */
  verb?: string;
}

const pending = new Store<(ConfirmRequest & { answer(isYes: boolean): void }) | undefined>(undefined);

/** Asks the user to confirm. An earlier dialog that is still open counts as declined. */
export function confirm(request: ConfirmRequest): Promise<boolean> {
  decline();
  return new Promise((resolve) => {
    const answer = (isYes: boolean): void => {
      pending.set(undefined);
      resolve(isYes);
    };
    pending.set({ ...request, answer });
  });
}

export function decline(): void {
  pending.value?.answer(false);
}

export function Confirmation(): VNode | null {
  const request = useStore(pending);
  if (!request) return null;
  return (
    <Modal shape="dialog" title={request.title} onClose={decline}>
      <div class="sheet-body">{request.consequence}</div>
      <div class="sheet-foot">
        <Button onClick={decline}>Cancel</Button>
        {request.verb && (
          <Button kind="danger" onClick={() => request.answer(true)}>
            {request.verb}
          </Button>
        )}
      </div>
    </Modal>
  );
}
