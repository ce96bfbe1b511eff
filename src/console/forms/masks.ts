import { mask } from "../../diagnostics/scrub.ts";
import { useEnclosingForm } from "./form.ts";

/** The `beforeinput` handler for a field that opened with a masked secret in it. */
export function useWholeMasks(name: string): ((event: InputEvent) => void) | undefined {
  return String(useEnclosingForm().initial[name]).includes(mask) ? selectWholeMask : undefined;
}

/** An edit that touches `****` replaces all of it. What was left of the stars would be stored as the secret. */
function selectWholeMask({ currentTarget, inputType, data }: InputEvent): void {
  const input = currentTarget as HTMLInputElement;
  const { value } = input;
  const [start, end] = [input.selectionStart ?? 0, input.selectionEnd ?? 0];
  const from = start === end && inputType.endsWith("Backward") ? start - 1 : start;
  const to = start === end && inputType.endsWith("Forward") ? end + 1 : end;
  // Another argument or query parameter may follow a mask.
  const adds = inputType.startsWith("insert") && (value === mask || !/^[\s&#]/.test(data ?? " "));
  for (let first = value.indexOf(mask); first >= 0; first = value.indexOf(mask, first + mask.length)) {
    const last = first + mask.length;
    const touches = adds ? from <= last && to >= first : from < last && to > first;
    if (touches) input.setSelectionRange(Math.min(input.selectionStart ?? 0, first), Math.max(end, last));
  }
}
