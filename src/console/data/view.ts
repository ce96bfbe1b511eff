import { Store, useStore } from "./store.ts";
import { leaveGuards } from "./unsaved.ts";

/** What is on screen: `page`, `folder`, `q`, `open` and so on. It lives in the fragment, so any view can be linked. */
export type View = Readonly<Record<string, string | undefined>>;

const view = new Store(read());

// Each history entry's state is the address that it was reached from.
if (history.state === null) history.replaceState("", "");
addEventListener("hashchange", followAddress);

/** The Back button cannot be blocked. With unsaved edits, undo the navigation, and redo it if the user agrees. */
async function followAddress({ oldURL }: HashChangeEvent): Promise<void> {
  if (history.state === null) history.replaceState(oldURL, "");
  const [mayLeave] = leaveGuards.value;
  if (!mayLeave) return view.set(read());
  history.pushState("", "", linkTo({}));
  if (!(await mayLeave())) return;
  leaveGuards.set([]);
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
  history.pushState(location.href, "", linkTo(change));
  view.set(read());
}

/** Like `navigate`, but adds no history entry. For a letter typed into a search, or closing a form that Back must not reopen. */
export function replaceView(change: View): void {
  history.replaceState(history.state, "", linkTo(change));
  view.set(read());
  // Later, since the caller may go on to open something else.
  queueMicrotask(leaveDuplicate);
}

/** A form's entry is the same as the one before it once the form has closed, so Back would seem to do nothing. */
function leaveDuplicate(): void {
  if (history.state !== location.href) return;
  history.replaceState("", "");
  history.back();
}

/** Forgets the view, which the next user of this tab may have no right to. */
export function clearView(): void {
  history.replaceState("", "", "#");
  view.set(read());
}

function read(): View {
  const [, page, query] = /^#?(?:\/([\w-]*)\??)?(.*)$/.exec(location.hash) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query)), page: page || "servers" };
}
