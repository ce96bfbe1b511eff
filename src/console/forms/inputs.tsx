import type { ComponentChildren, RefObject, VNode } from "preact";
import { useState } from "preact/hooks";
import { Field, type FieldProps } from "./field.tsx";
import { useValue } from "./form.ts";
import { useWholeMasks } from "./masks.ts";

interface TextFieldProps extends FieldProps {
  placeholder?: string;
  /** `code` is set in a fixed-width font; a `secret` is not shown. */
  kind?: "code" | "secret";
  /** Makes room for several lines. With 1, Enter still submits the form, and Shift+Enter starts a line. */
  rows?: number;
  isReadOnly?: boolean;
  /** Takes the focus when its modal opens. */
  isFirst?: boolean;
}

export function TextField({ placeholder, kind, rows, isReadOnly, isFirst, ...field }: TextFieldProps): VNode {
  const [value = "", setValue] = useValue<string>(field.name);
  const shared = {
    value,
    placeholder,
    class: kind && { code: "monospace", secret: "monospace hidden" }[kind],
    readOnly: isReadOnly,
    spellcheck: false,
    autocapitalize: "off",
    "data-first": isFirst || undefined,
    onBeforeInput: useWholeMasks(field.name),
    onInput: (event: Event) => setValue((event.currentTarget as HTMLInputElement).value),
  } as const;
  return (
    <Field {...field}>
      {(control) => {
        if (rows)
          return <textarea {...control} {...shared} rows={rows} onKeyDown={rows === 1 ? submitOnEnter : undefined} />;
        if (kind === "secret") return <input {...control} {...shared} type="password" autocomplete="new-password" />;
        return <input {...control} {...shared} />;
      }}
    </Field>
  );
}

function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}

export type Option = readonly [value: string, title: string];

interface SelectFieldProps extends FieldProps {
  options: readonly Option[];
  /** Buttons beside the list. */
  children?: ComponentChildren;
}

export function SelectField({ options, children, ...field }: SelectFieldProps): VNode {
  const [value = "", setValue] = useValue<string>(field.name);
  return (
    <Field {...field}>
      {(control) => (
        <div class="field-row">
          <select {...control} onChange={({ currentTarget }) => setValue(currentTarget.value)}>
            <Options options={options} selected={value} />
          </select>
          {children}
        </div>
      )}
    </Field>
  );
}

export function Options({ options, selected }: { options: readonly Option[]; selected: string }): VNode {
  return (
    <>
      {options.map(([value, title]) => (
        <option key={value} value={value} selected={value === selected}>
          {title}
        </option>
      ))}
    </>
  );
}

export function SwitchField(field: FieldProps): VNode {
  const [isOn = false, setOn] = useValue<boolean>(field.name);
  return (
    <Field {...field} layout="switch">
      {(control) => <input {...control} type="checkbox" checked={isOn} onChange={() => setOn(!isOn)} />}
    </Field>
  );
}

interface FileFieldProps extends FieldProps {
  accept: string;
  /** For clearing the choice, which only the element holds. */
  input: RefObject<HTMLInputElement | null>;
  onChoose(file: File | undefined): void;
}

export function FileField({ accept, input, onChoose, ...field }: FileFieldProps): VNode {
  return (
    <Field {...field}>
      {(control) => (
        <input
          {...control}
          ref={input}
          type="file"
          accept={accept}
          onChange={({ currentTarget }) => onChoose(currentTarget.files?.[0])}
        />
      )}
    </Field>
  );
}

interface Choice {
  value: string;
  title: string;
  description?: string;
}

interface ChecklistProps extends FieldProps {
  choices: Choice[];
  chosen: string[];
  onChange(chosen: string[]): void;
}

export function Checklist({ choices, chosen, onChange, ...field }: ChecklistProps): VNode {
  const toggle = (value: string): void =>
    onChange(chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value]);
  return (
    <Field {...field} layout="group">
      {() => (
        <div class="checklist">
          {choices.map(({ value, title, description }) => (
            <label key={value}>
              <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
              {title}
              <span class="muted">{description}</span>
            </label>
          ))}
        </div>
      )}
    </Field>
  );
}

export function Advanced({ children }: { children: ComponentChildren }): VNode {
  return (
    <details>
      <summary>Advanced</summary>
      <div class="form-fields">{children}</div>
    </details>
  );
}

/** A list of strings, one a line. */
export function LinesField({ placeholder, ...field }: FieldProps & { placeholder?: string }): VNode {
  const [lines = [], setLines] = useValue<string[]>(field.name);
  const [text, setText] = useState(lines.join("\n"));
  const edit = (typed: string): void => {
    setText(typed);
    setLines(
      typed
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    );
  };
  return (
    <Field {...field}>
      {(control) => (
        <textarea
          {...control}
          class="monospace"
          rows={2}
          spellcheck={false}
          placeholder={placeholder}
          value={text}
          onInput={({ currentTarget }) => edit(currentTarget.value)}
        />
      )}
    </Field>
  );
}
