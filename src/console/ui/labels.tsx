import type { ComponentChildren, VNode } from "preact";
import { useWorkspace } from "../data/workspace.ts";
import { clock, fromNow } from "./format.ts";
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

/** `isExact` is for times that tell rows apart. */
export function Time({ at, isExact }: { at: string; isExact?: boolean }): VNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {isExact ? clock.format(new Date(at)) : fromNow(at)}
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

/** Names need not be unique, so the slug is shown too where it says more. */
export function NameAndSlug({ name, slug }: { name: string; slug: string }): VNode {
  return (
    <>
      {name} {slug.toLowerCase() !== name.toLowerCase() && <small>{slug}</small>}
    </>
  );
}

export function UserName({ name }: { name: string }): VNode {
  return (
    <>
      {name} {name === useWorkspace().me.name && <Tag>You</Tag>}
    </>
  );
}
