import type { ComponentChildren, VNode } from "preact";
import { fromNow } from "./format.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "warn" | "bad" | "idle";

export function Status({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`status ${tone}`}>{children}</span>;
}

export function Tag({ icon, children }: { icon?: IconName; children: ComponentChildren }): VNode {
  return (
    <span class="tag">
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {fromNow(at)}
    </time>
  );
}

export function Logo(): VNode {
  return (
    <span class="logo">
      <Icon name="logo" />
      uip
    </span>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  const known = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
