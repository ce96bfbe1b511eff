import type { VNode } from "preact";
import { Button } from "../ui/button.tsx";
import { confirm } from "../ui/confirm.tsx";
import { Modal, type ModalProps } from "../ui/modal.tsx";
import type { Values } from "./form.ts";
import { FormElement, type FormElementProps } from "./form-element.tsx";

interface FormModalProps<V extends Values> extends FormElementProps<V> {
  title: string;
  shape?: ModalProps["shape"];
  /** "Save" waits for a change. With none, there is nothing to submit. */
  verb: string | undefined;
  onClose(): void;
}

export function FormModal<V extends Values>({ title, shape, verb, onClose, ...rest }: FormModalProps<V>): VNode {
  const { isChanged, isBusy } = rest.form;
  const close = async (): Promise<void> => {
    const question = { title: "Discard your changes?", consequence: "They have not been saved.", verb: "Discard" };
    if (!isChanged || (await confirm(question))) onClose();
  };
  const buttons = (
    <>
      <Button onClick={() => void close()}>Cancel</Button>
      {verb && (
        <Button kind="primary" type="submit" isBusy={isBusy} disabled={verb === "Save" && !isChanged}>
          {verb}
        </Button>
      )}
    </>
  );
  return (
    <Modal shape={shape ?? "drawer"} title={title} onClose={() => void close()}>
      <FormElement {...rest} buttons={buttons} />
    </Modal>
  );
}
