import type { VNode } from "preact";
import { Store, useStore } from "../data/store.ts";
import { Button } from "./button.tsx";
import { Modal } from "./modal.tsx";
import { toast } from "./toasts.tsx";

interface Question {
  title: string;
  consequence: string;
  /** What the button that goes ahead says. */
  verb: string;
}

const asked = new Store<(Question & { answer(isYes: boolean): void }) | undefined>(undefined);

/** A question that is still open counts as declined. */
export function confirm(question: Question): Promise<boolean> {
  asked.value?.answer(false);
  return new Promise((resolve) => {
    const answer = (isYes: boolean): void => {
      asked.set(undefined);
      resolve(isYes);
    };
    asked.set({ ...question, answer });
  });
}

interface RemoveButtonProps {
  name: string;
  consequence: string;
  remove(): Promise<unknown>;
  /** Shows the word, and not only the icon. */
  isWordy?: boolean;
}

/** Asks, removes and says so. */
export function RemoveButton({ name, consequence, remove, isWordy }: RemoveButtonProps): VNode {
  const press = async (): Promise<void> => {
    if (!(await confirm({ title: `Remove ${name}?`, consequence, verb: "Remove" }))) return;
    await remove();
    toast(`Removed ${name}`);
  };
  return (
    <Button kind="quiet" icon="remove" label={isWordy ? undefined : `Remove ${name}`} onClick={press}>
      {isWordy && "Remove"}
    </Button>
  );
}

export function Confirmation(): VNode | null {
  const question = useStore(asked);
  if (!question) return null;
  return (
    <Modal shape="dialog" title={question.title} onClose={() => question.answer(false)}>
      <p class="sheet-body">{question.consequence}</p>
      <div class="sheet-foot">
        <Button onClick={() => question.answer(false)}>Cancel</Button>
        <Button kind="danger" onClick={() => question.answer(true)}>
          {question.verb}
        </Button>
      </div>
    </Modal>
  );
}
