import { Store, useStore } from "./store.ts";

/** What is on screen: `page`, `folder`, `q`, `open` and so on. It lives in the fragment, so any view can be linked. */
export type View = Readonly<Record<string, string | undefined>>;

const view = new Store(read());

/** One for each form with edits. It asks the user whether they may be lost. */
export const leaveGuards = new Set<() => Promise<boolean>>();

addEventListener("beforeunload", (event) => leaveGuards.size > 0 && event.preventDefault());
addEventListener("hashchange", followAddress);

/** The Back button cannot be blocked. With unsaved edits, undo the navigation, and redo it if the user agrees. */
async function followAddress(): Promise<void> {
  const [mayLeave] = leaveGuards;
  if (!mayLeave) return view.set(read());
  history.pushState(null, "", linkTo({}));
  if (!(await mayLeave())) return;
  leaveGuards.clear();
  history.back();
}

export function useView(): View {
  return useStore(view);
}

/** A link to the current view with these changes. */
export function linkTo(change: View): string {
  const { page = "servers", ...rest } = { ...view.value, ...change };
  const query = new URLSearchParams(Object.entries(rest).filter((entry): entry is [string, string] => !!entry[1]));
  return `#/${page}${query.size ? `?${query}` : ""}`;
}

/** A link to another page of the same folder. */
export function linkToPage(page: string, change?: View): string {
  const cleared = Object.fromEntries(Object.keys(view.value).map((name) => [name, undefined]));
  return linkTo({ ...cleared, page, folder: view.value.folder, ...change });
}

export function navigate(change: View): void {
  history.pushState(null, "", linkTo(change));
  view.set(read());
}

/** Like `navigate`, but adds no history entry. For small changes, such as a letter typed into a search. */
export function replaceView(change: View): void {
  history.replaceState(null, "", linkTo(change));
  view.set(read());
}

function read(): View {
  const [, page, query] = /^#?(?:\/([\w-]*)\??)?(.*)$/.exec(location.hash) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query)), page: page || "servers" };
}
