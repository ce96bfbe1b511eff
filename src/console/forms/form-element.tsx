import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { FailureNotice } from "../ui/states.tsx";
import { type Form, FormContext, type Values } from "./form.ts";

export interface FormElementProps<V extends Values> {
  form: Form<V>;
  onSubmit(values: V): Promise<unknown>;
  children: ComponentChildren;
}

/** After a failed submit it focuses the first invalid field or, if there is none, shows the error below the fields. */
export function FormElement<V extends Values>({
  form,
  onSubmit,
  buttons,
  children,
}: FormElementProps<V> & { buttons: ComponentChildren }): VNode {
  const element = useRef<HTMLFormElement>(null);
  const [isPlaced, setPlaced] = useState(true);
  useLayoutEffect(() => {
    const field = element.current?.querySelector(".field.invalid");
    setPlaced(Boolean(field) || !form.failure);
    if (!form.failure) return;
    field?.closest("details")?.setAttribute("open", "");
    field?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  }, [form.failure]);

  const submit = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
    void form.attempt(onSubmit);
  };
  return (
    <form ref={element} noValidate autocomplete="off" onSubmit={submit}>
      <FormContext.Provider value={form as Form}>
        <div class="form-fields">{children}</div>
      </FormContext.Provider>
      {form.failure && !isPlaced && <FailureNotice failure={form.failure} />}
      <div class="form-buttons">{buttons}</div>
    </form>
  );
}
