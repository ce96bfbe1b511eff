import type { ComponentChildren, VNode } from "preact";
import type { Failure } from "../../diagnostics/failure.ts";
import { reloadViews } from "../data/api.ts";
import type { Loaded } from "../data/use-load.ts";
import { Button } from "./button.tsx";
import { Icon, type IconName } from "./icon.tsx";

interface EmptyProps {
  icon: IconName;
  title: string;
  hint?: ComponentChildren;
  /** The next step. */
  children?: ComponentChildren;
}

export function Empty({ icon, title, hint, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {hint && <p>{hint}</p>}
      {children}
    </div>
  );
}

interface NoticeProps {
  tone: "warn" | "bad";
  children: ComponentChildren;
}

export function Notice({ tone, children }: NoticeProps): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name="warning" />
      <div>{children}</div>
    </div>
  );
}

export function FailureNotice({ failure }: { failure: Failure }): VNode {
  return (
    <Notice tone="bad">
      <strong>{failure.message}</strong>
      {failure.details.instructions && <p>{failure.details.instructions}</p>}
    </Notice>
  );
}

interface WhenLoadedProps<Value> {
  loaded: Loaded<Value>;
  children(value: Value): ComponentChildren;
}

/** Shows a skeleton, then the value or the reason that there is none. */
export function WhenLoaded<Value>({ loaded: { value, failure }, children }: WhenLoadedProps<Value>): VNode {
  if (value !== undefined) return <>{children(value)}</>;
  if (!failure) return <div class="skeleton" role="status" aria-label="Loading" />;
  return (
    <Empty icon="warning" title={failure.message} hint={failure.details.instructions}>
      <Button icon="refresh" onClick={reloadViews}>
        Try again
      </Button>
    </Empty>
  );
}
