import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon, type IconName } from "./icon.tsx";
import { toastFailure } from "./toasts.ts";

interface ButtonProps {
  kind?: "primary" | "danger" | "quiet";
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  type?: "submit";
  disabled?: boolean;
  isBusy?: boolean;
  /** While a promise that it returns is pending the button is busy, and a rejection becomes a toast. */
  onClick?(): unknown;
  children?: ComponentChildren;
}

export function Button({ kind, icon, label, type, disabled, isBusy, onClick, children }: ButtonProps): VNode {
  const [isPending, setPending] = useState(false);
  const press = (): void => {
    const outcome = isPending ? undefined : onClick?.();
    if (!(outcome instanceof Promise)) return;
    setPending(true);
    outcome.catch(toastFailure).finally(() => setPending(false));
  };
  // A busy button is not disabled, since it would lose the focus.
  const isWorking = isBusy || isPending;
  return (
    <button
      type={type ?? "button"}
      class={`button ${kind ?? ""} ${label ? "square" : ""}`}
      aria-label={label}
      title={label}
      aria-busy={isWorking}
      disabled={disabled}
      onClick={press}
    >
      {isWorking ? <span class="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
