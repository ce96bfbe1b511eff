import type { VNode } from "preact";
import { describeError } from "../data/http.ts";
import { Store, useStore } from "../data/store.ts";
import { Icon } from "./icon.tsx";

interface Toast {
  id: number;
  tone: "good" | "warn" | "bad";
  text: string;
}

const toasts = new Store<Toast[]>([]);
let lastId = 0;

export function toast(text: string, tone: Toast["tone"] = "good"): void {
  const id = ++lastId;
  toasts.set([...toasts.value.slice(-2), { id, tone, text }]);
  setTimeout(() => toasts.set(toasts.value.filter((one) => one.id !== id)), tone === "good" ? 3500 : 10_000);
}

/** Shows what was done to a server or agent, and the hub's warnings. */
export function toastResult(verb: string, { name, warnings = [] }: { name: string; warnings?: string[] }): void {
  toast(`${verb} ${name}`);
  const more = warnings.length > 3 ? ` …and ${warnings.length - 3} more.` : "";
  if (warnings.length > 0) toast(warnings.slice(0, 3).join(" ") + more, "warn");
}

export function toastFailure(error: unknown): void {
  toast(describeError(error), "bad");
}

export function Toasts(): VNode {
  return (
    <div class="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, tone, text }) => (
        <p key={id} class={`toast ${tone}`}>
          <Icon name={tone === "good" ? "check" : "warning"} />
          {text}
        </p>
      ))}
    </div>
  );
}
