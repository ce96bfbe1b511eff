import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Store, useStore } from "../data/store.ts";
import { Button } from "./button.tsx";
import { ToastList } from "./toast-list.tsx";

/** The ids of the open modals, the topmost last. All else is inert, so toasts are shown from inside that one. */
const modals = new Store<string[]>([]);

export interface ModalProps {
  /** A drawer slides over the list from the right; a dialog sits in the middle. */
  shape: "drawer" | "dialog";
  title: string;
  /** Beside the title. */
  aside?: ComponentChildren;
  /** Asked for by Escape, the close button or a click outside. */
  onClose(): void;
  /** Asked for by Ctrl+S or Cmd+S. */
  onSave?(): void;
  children: ComponentChildren;
}

export function Modal({ shape, title, aside, onClose, onSave, children }: ModalProps): VNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const isTopmost = useStore(modals).at(-1) === id;

  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[data-first]:not(div), div[data-first] button")?.focus();
    modals.set([...modals.value, id]);
    return () => {
      element?.close();
      modals.set(modals.value.filter((other) => other !== id));
      opener?.focus();
    };
  }, [id]);

  // On the window, since the focus falls out of the dialog when the control that has it is removed.
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.defaultPrevented || modals.value.at(-1) !== id) return;
      // Left to the browser, a second Escape would close the dialog whatever `onClose` decides.
      if (event.key === "Escape" && !event.isComposing) intercept(event, onClose);
      else if (event.key === "s" && (event.ctrlKey || event.metaKey)) intercept(event, onSave);
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });

  return (
    <dialog
      ref={dialog}
      class={shape}
      aria-labelledby={id}
      onCancel={(event) => event.target === dialog.current && intercept(event, onClose)}
      onMouseDown={(event) => event.target === dialog.current && intercept(event, onClose)}
    >
      <div class="sheet">
        <div class="sheet-head">
          <h2 id={id}>{title}</h2>
          {aside}
          <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
      {isTopmost && <ToastList />}
    </dialog>
  );
}

/** The toasts, while there is no modal to show them. */
export function PageToasts(): VNode | null {
  return useStore(modals).length === 0 ? <ToastList /> : null;
}

/** Handles an event here, so that neither the browser nor a modal underneath acts on it. */
function intercept(event: Event, action: (() => void) | undefined): void {
  event.preventDefault();
  event.stopPropagation();
  action?.();
}
