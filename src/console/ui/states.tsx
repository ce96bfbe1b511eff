import type { ComponentChildren, VNode } from "preact";
import type { Failure } from "../../diagnostics/failure.ts";
import { reloadViews } from "../data/api.ts";
import type { Loaded } from "../data/use-load.ts";
import { Button } from "./button.tsx";
import { Code } from "./code.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { Remedy } from "./remedy.tsx";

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
  const { stderr } = (failure.details.data ?? {}) as { stderr?: string };
  return (
    <Notice tone="bad">
      <strong>{failure.message}</strong>
      {stderr && <Code text={stderr} what="stderr" isLog />}
      <Remedy failure={failure} />
    </Notice>
  );
}

/** For a wait that depends on someone other than the hub, and so may be long. */
export function Waiting({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="waiting" role="status">
      <span class="spinner" />
      <span>{children}</span>
    </p>
  );
}

interface WhenLoadedProps<Value> {
  loaded: Loaded<Value>;
  /** Says what is being waited for, in place of the skeleton. */
  waiting?: string;
  children(value: Value): ComponentChildren;
}

/** Shows a skeleton, then the value or the reason that there is none. */
export function WhenLoaded<Value>({ loaded: { value, failure }, waiting, children }: WhenLoadedProps<Value>): VNode {
  if (value !== undefined) return <>{children(value)}</>;
  if (!failure)
    return waiting ? <Waiting>{waiting}</Waiting> : <div class="skeleton" role="status" aria-label="Loading" />;
  return (
    <Empty icon="warning" title={failure.message}>
      <Remedy failure={failure} />
      <Button icon="refresh" onClick={reloadViews}>
        Try again
      </Button>
    </Empty>
  );
}
