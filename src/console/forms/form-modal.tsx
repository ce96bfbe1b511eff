import type { VNode } from "preact";
import { useLeaveGuard } from "../data/unsaved.ts";
import { Button } from "../ui/button.tsx";
import { confirm } from "../ui/confirm.tsx";
import { Modal, type ModalProps } from "../ui/modal.tsx";
import type { Values } from "./form.ts";
import { FormElement, type FormElementProps } from "./form-element.tsx";

interface FormModalProps<V extends Values> extends FormElementProps<V> {
  title: string;
  shape?: ModalProps["shape"];
  /** The submit button's label. "Save" is disabled until something changes; undefined hides the button. */
  verb: string | undefined;
  onClose(): void;
}

export function mayDiscard(): Promise<boolean> {
  return confirm({ title: "Discard your changes?", consequence: "They have not been saved.", verb: "Discard" });
}

export function FormModal<V extends Values>(props: FormModalProps<V>): VNode {
  const { title, shape = "drawer", verb, form, onSubmit, onClose, children } = props;
  const canSubmit = verb === "Save" ? form.isChanged : verb !== undefined;
  const submit = async (values: V): Promise<unknown> => canSubmit && onSubmit(values);
  const close = useLeaveGuard(form.isChanged, mayDiscard, onClose);
  const buttons = (
    <>
      <Button onClick={close}>Cancel</Button>
      {verb && (
        <Button kind="primary" type="submit" isBusy={form.isBusy} disabled={!canSubmit}>
          {verb}
        </Button>
      )}
    </>
  );
  return (
    <Modal shape={shape} title={title} onClose={close} onSave={() => form.attempt(submit)}>
      <FormElement form={form} onSubmit={submit} buttons={buttons}>
        {children}
      </FormElement>
    </Modal>
  );
}
