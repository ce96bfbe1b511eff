import { useLayoutEffect, useRef } from "preact/hooks";
import { Store, useStore } from "./store.ts";

/** Asks the user whether what is on screen may be lost. */
type LeaveGuard = () => Promise<boolean>;

/** One for each form with edits, or secret that has not been copied. */
export const leaveGuards = new Store<LeaveGuard[]>([]);

addEventListener("beforeunload", (event) => leaveGuards.value.length > 0 && event.preventDefault());

/** While `hasUnsaved`, Back, a link and a reload ask first. Returns what to call in place of `leave`, to ask too. */
export function useLeaveGuard(hasUnsaved: boolean, mayLeave: LeaveGuard, leave: () => void): () => void {
  useLayoutEffect(() => {
    if (!hasUnsaved) return;
    const guard: LeaveGuard = () => mayLeave();
    leaveGuards.set([...leaveGuards.value, guard]);
    return () => leaveGuards.set(leaveGuards.value.filter((other) => other !== guard));
  }, [hasUnsaved]);
  return () => (hasUnsaved ? void mayLeave().then((isYes) => isYes && leave()) : leave());
}

/**
 * Freezes a value while there are unsaved edits. Use it for whatever decides that a form is on screen, so that a
 * deletion or a lost role does not close the form. Saving then reports what happened.
 */
export function useKept<Value>(value: Value): Value {
  const kept = useRef(value);
  if (useStore(leaveGuards).length === 0) kept.current = value;
  return kept.current;
}
