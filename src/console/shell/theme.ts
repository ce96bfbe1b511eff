import { persistedStore } from "../data/store.ts";

type Theme = "light" | "dark";

/** Set only while the user wants another theme than the system's. */
const chosen = persistedStore<Theme>("theme");

function apply(): void {
  document.documentElement.dataset.theme = chosen.value ?? "system";
}

apply();
chosen.watch(apply);

export function switchTheme(): void {
  const system: Theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (chosen.value ?? system) === "dark" ? "light" : "dark";
  chosen.set(next === system ? undefined : next);
}
