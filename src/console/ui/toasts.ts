import type { Failure } from "../../diagnostics/failure.ts";
import { asFailure } from "../data/http.ts";
import { Store } from "../data/store.ts";
import { withoutCommands } from "./advice.ts";

interface Toast {
  id: number;
  tone: "good" | "warn" | "bad";
  text: string;
  failure?: Failure;
}

export const toasts = new Store<Toast[]>([]);
let lastId = 0;

export function toast(text: string, tone: Toast["tone"] = "good", failure?: Failure): void {
  const id = ++lastId;
  toasts.set([...toasts.value.filter((other) => other.text !== text).slice(-2), { id, tone, text, failure }]);
  setTimeout(() => dismiss(id), tone === "good" ? 3500 : 15_000);
}

export function dismiss(id: number): void {
  toasts.set(toasts.value.filter((other) => other.id !== id));
}

/** Shows what was done to a server or agent, and the hub's warnings. */
export function toastResult(verb: string, { name, warnings = [] }: { name: string; warnings?: string[] }): void {
  toast(`${verb} ${name}`);
  const more = warnings.length > 3 ? ` …and ${warnings.length - 3} more.` : "";
  if (warnings.length > 0) toast(warnings.slice(0, 3).map(withoutCommands).join(" ") + more, "warn");
}

export function toastFailure(error: unknown): void {
  const failure = asFailure(error);
  toast(failure.message, "bad", failure);
}
