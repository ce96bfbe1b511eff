import type { VNode } from "preact";
import { type PairSyntax, splitPair } from "../../api/pairs.ts";
import { mask } from "../../api/secrets.ts";
import { Button } from "../ui/button.tsx";
import { capitalized } from "../ui/format.ts";
import type { PairRow } from "./pair-rows.ts";

interface PairInputsProps {
  /** The id of the list of values to offer. The inputs' own ids are made from it. */
  id: string;
  index: number;
  row: PairRow;
  syntax: PairSyntax;
  /** The rows that take this one's place, and the id of the input that should then have the focus. */
  onChange(rows: PairRow[], focus?: string): void;
}

export function PairInputs({ id, index, row: [name, value], syntax, onChange }: PairInputsProps): VNode {
  const label = `${capitalized(syntax.noun)} ${index + 1}`;
  const valueId = `${id}-value-${index}`;
  const setValue = (typed: string): void =>
    onChange([[name, syntax.separator === ":" ? typed.trimStart() : typed]], valueId);
  // A whole "Name: value" that is typed as the name goes on in the value.
  const setName = (typed: string): void => {
    const pair = splitPair(typed, syntax);
    onChange([pair ? [pair[0], pair[1] || value] : [typed, value]], pair && valueId);
  };
  const pasteRows = (text: string): void => {
    const lines = text.split("\n").filter((line) => line.trim());
    onChange(lines.map((line) => splitPair(line, syntax) ?? [line, ""]));
  };
  const valueProps = {
    id: valueId,
    "aria-label": `${label} value`,
    spellcheck: false,
    value,
    onInput: (event: Event) => setValue((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <div class="pair">
      <input
        id={`${id}-name-${index}`}
        aria-label={`${label} name`}
        placeholder="Name"
        spellcheck={false}
        value={name}
        onInput={({ currentTarget }) => setName(currentTarget.value)}
        onPaste={onSeveralLines(pasteRows)}
      />
      {value.includes("\n") ? (
        <textarea {...valueProps} rows={4} />
      ) : (
        <input
          {...valueProps}
          placeholder="Value, or pick an asset"
          list={id}
          onFocus={({ currentTarget }) => value === mask && currentTarget.select()}
          onPaste={onSeveralLines(setValue)}
        />
      )}
      <Button kind="quiet" icon="close" label={`Remove ${label.toLowerCase()}`} onClick={() => onChange([])} />
    </div>
  );
}

/** An input would silently run pasted lines together. */
function onSeveralLines(take: (text: string) => void): (event: ClipboardEvent) => void {
  return (event) => {
    const text = event.clipboardData?.getData("text").replaceAll("\r\n", "\n") ?? "";
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    take(text);
  };
}
