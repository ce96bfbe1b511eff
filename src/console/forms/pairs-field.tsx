import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { assetReference, referencedAsset } from "../../api/asset-references.ts";
import type { PairSyntax } from "../../api/pairs.ts";
import { splitPair } from "../../api/pairs.ts";
import { assetRoutes } from "../../api/routes/assets.ts";
import { mask } from "../../diagnostics/scrub.ts";
import { useRows } from "../data/use-load.ts";
import { useFolder } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { capitalized } from "../ui/format.ts";
import { type PairRow, pairRows } from "./draft.ts";
import { Field } from "./field.tsx";
import { useValue } from "./form.ts";
import { useWholeMasks } from "./masks.ts";

/** Headers or variables, with the folder's assets offered as values. */
export function PairsField({ name, label, syntax }: { name: string; label: string; syntax: PairSyntax }): VNode {
  const { folderKey } = useFolder();
  const assets = useRows(assetRoutes.list, { folderKey }).value?.map(({ Name }) => Name);
  const [rows = [], setRows] = useValue<PairRow[]>(name);
  const onEditValue = useWholeMasks(name);
  const id = useId();

  const nextFocus = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    if (nextFocus.current) document.getElementById(nextFocus.current)?.focus();
    nextFocus.current = undefined;
  });
  const replace = (index: number, replacements: PairRow[], focus?: string): void => {
    nextFocus.current = focus;
    setRows(rows.toSpliced(index, 1, ...replacements));
  };
  const add = (): void => replace(rows.length, [["", ""]], `${id}-name-${rows.length}`);

  const isKnown = (asset: string): boolean => assets?.some((one) => one.toLowerCase() === asset.toLowerCase()) ?? true;
  const missing = rows.flatMap(([, value]) => referencedAsset(value.trim()) ?? []).find((asset) => !isKnown(asset));
  const hint = missing ? (
    <span class="warn">This folder has no asset {missing} yet. Calls will fail until it does.</span>
  ) : (
    <>
      Write <code>%ASSETS/Name%</code> as a whole value to use an asset. Secrets read as {mask} once saved.
    </>
  );
  return (
    <Field name={name} label={label} hint={hint} layout="group">
      {() => (
        <>
          {rows.map((row, index) => (
            <PairInputs
              key={index}
              {...{ id, index, row, syntax, onEditValue }}
              onChange={(...change) => replace(index, ...change)}
            />
          ))}
          <datalist id={id}>
            {assets?.map((asset) => (
              <option key={asset} value={assetReference(asset)} />
            ))}
          </datalist>
          <Button kind="quiet" icon="add" onClick={add}>
            Add {syntax.noun}
          </Button>
        </>
      )}
    </Field>
  );
}

/** Headers or variables, read-only. */
export function PairList({ json }: { json: unknown }): VNode {
  const lines = pairRows(json).map(([name, value]) => `${name}: ${value}`);
  return <code>{lines.join("\n")}</code>;
}

interface PairInputsProps {
  /** The id of the list of values to offer. The inputs' own ids are made from it. */
  id: string;
  index: number;
  row: PairRow;
  syntax: PairSyntax;
  onEditValue: ReturnType<typeof useWholeMasks>;
  /** The rows that take this one's place, and the id of the input that should then have the focus. */
  onChange(rows: PairRow[], focus?: string): void;
}

function PairInputs({ id, index, row: [name, value], syntax, onEditValue, onChange }: PairInputsProps): VNode {
  const label = `${capitalized(syntax.noun)} ${index + 1}`;
  const valueId = `${id}-value-${index}`;
  const setValue = (typed: string): void =>
    onChange([[name, syntax.separator === ":" ? typed.trimStart() : typed]], valueId);
  // When "Name: value" is typed as the name, typing continues in the value.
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
    onBeforeInput: onEditValue,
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
