import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { adviceFor, withoutCommands } from "../ui/advice.ts";
import { capitalized } from "../ui/format.ts";
import { useEnclosingForm } from "./form.ts";

export interface FieldProps {
  /** Its key among the form's values, which is also its name in the payload. */
  name: string;
  label: string;
  hint?: ComponentChildren;
  isRequired?: boolean;
  /** What is wrong with it as it is typed. */
  problem?: string;
}

/** What ties a control to its label and to the note below it. */
interface ControlProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
  "aria-required": boolean | undefined;
}

interface FrameProps extends FieldProps {
  /** A group has several controls, which are labelled one by one; a switch sits before its label. */
  layout?: "group" | "switch";
  children(control: ControlProps): ComponentChildren;
}

export function Field({ name, label, hint, isRequired, problem: typed, layout, children }: FrameProps): VNode {
  const id = useId();
  const form = useEnclosingForm();
  const refusal = form.problemWith(name);
  const isMissing = isRequired && !form.values[name];
  const problem = typed ?? (refusal && (isMissing ? "is required." : withoutCommands(refusal) || refusal));
  // A name that is taken needs no advice.
  const advice = !typed && form.failure && form.failure.code !== "conflict" ? adviceFor(form.failure) : "";
  const note = `${id}-note`;
  const control = children({ id, "aria-describedby": note, "aria-invalid": !!problem, "aria-required": isRequired });
  return (
    <div class={`field ${layout ?? ""} ${problem ? "invalid" : ""} ${isRequired ? "required" : ""}`}>
      {layout === "group" ? (
        <fieldset class="field-box" aria-describedby={note}>
          <legend>{label}</legend>
          {control}
        </fieldset>
      ) : (
        <div class="field-box">
          <label for={id}>{label}</label>
          {control}
        </div>
      )}
      <div id={note} class="field-note" aria-live="polite">
        {problem ? `${asSentence(label, problem)} ${advice}` : hint}
      </div>
    </div>
  );
}

/** Problems are worded to follow a field's name ("must have…"), or as a clause of their own. */
function asSentence(label: string, problem: string): string {
  const sentence = /^(?:must|is|has|cannot) /.test(problem) ? `${label} ${problem}` : capitalized(problem);
  return /[.?]$/.test(sentence) ? sentence : `${sentence}.`;
}
