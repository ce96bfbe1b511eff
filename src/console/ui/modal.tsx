import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Store, useStore } from "../data/store.ts";
import { Button } from "./button.tsx";
import { Toasts } from "./toasts.tsx";

/** The ids of the open modals, the topmost last. All else is inert, so toasts are shown from inside that one. */
export const modals = new Store<string[]>([]);

export interface ModalProps {
  /** A drawer slides over the list from the right; a dialog sits in the middle. */
  shape: "drawer" | "dialog";
  title: string;
  /** Beside the title. */
  aside?: ComponentChildren;
  /** Asked for by Escape, the close button or a click outside. */
  onClose(): void;
  children: ComponentChildren;
}

export function Modal({ shape, title, aside, onClose, children }: ModalProps): VNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const isTopmost = useStore(modals).at(-1) === id;

  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[data-first]")?.focus();
    modals.set([...modals.value, id]);
    return () => {
      element?.close();
      modals.set(modals.value.filter((other) => other !== id));
      opener?.focus();
    };
  }, [id]);

  // Left to the browser, a second Escape would close the dialog whatever `onClose` decides.
  const dismiss = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
    onClose();
  };
  return (
    <dialog
      ref={dialog}
      class={shape}
      aria-labelledby={id}
      onKeyDown={(event) => event.key === "Escape" && dismiss(event)}
      onCancel={(event) => event.target === dialog.current && dismiss(event)}
      onMouseDown={(event) => event.target === dialog.current && dismiss(event)}
    >
      <div class="sheet">
        <div class="sheet-head">
          <h2 id={id}>{title}</h2>
          {aside}
          <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
      {isTopmost && <Toasts />}
    </dialog>
  );
}
