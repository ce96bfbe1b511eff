import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { assetReference, referencedAsset } from "../../api/asset-references.ts";
import { type PairSyntax, problemWithPairs } from "../../api/pairs.ts";
import { assetRoutes } from "../../api/routes/assets.ts";
import { mask } from "../../api/secrets.ts";
import { invalidField } from "../../system/failure.ts";
import { useRows } from "../data/use-load.ts";
import { useFolder } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { capitalized } from "../ui/format.ts";
import { Field } from "./field.tsx";
import { useValue } from "./form.ts";

export type PairRow = [name: string, value: string];

/** From the JSON object in a string that the wire holds. */
export function pairRows(json: unknown): PairRow[] {
  return Object.entries(JSON.parse(String(json ?? "{}")));
}

export function pairsOf(field: string, rows: PairRow[], syntax: PairSyntax): Record<string, string> {
  const filled = rows
    .map(([name, value]): PairRow => [name.trim(), syntax.separator === ":" ? value.trim() : value])
    .filter(([name, value]) => name || value);
  const problem = problemWithPairs(filled, syntax);
  if (problem) throw invalidField(field, problem);
  return Object.fromEntries(filled);
}

/** Headers or variables, with the folder's assets offered as values. */
export function PairsField({ name, label, syntax }: { name: string; label: string; syntax: PairSyntax }): VNode {
  const { folderKey } = useFolder();
  const assets = useRows(assetRoutes.list, { folderKey }).value?.map(({ Name }) => Name);
  const [rows = [], setRows] = useValue<PairRow[]>(name);
  const id = useId();
  const noun = capitalized(syntax.noun);

  const nextFocus = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    if (nextFocus.current) document.getElementById(nextFocus.current)?.focus();
    nextFocus.current = undefined;
  });
  const add = (): void => {
    nextFocus.current = `${id}-name-${rows.length}`;
    setRows([...rows, ["", ""]]);
  };
  const tidy = (value: string): string => (syntax.separator === ":" ? value.trimStart() : value);
  // A whole "Name: value" that is typed or pasted as the name goes on in the value.
  const rename = (index: number, typed: string, value: string): void => {
    const [before = "", ...after] = typed.split(syntax.separator);
    if (after.length > 0) nextFocus.current = `${id}-value-${index}`;
    setRows(rows.with(index, [before, tidy(after.join(syntax.separator)) || value]));
  };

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
          {rows.map(([key, value], index) => (
            <div class="pair" key={index}>
              <input
                id={`${id}-name-${index}`}
                aria-label={`${noun} ${index + 1} name`}
                placeholder="Name"
                spellcheck={false}
                value={key}
                onInput={({ currentTarget }) => rename(index, currentTarget.value, value)}
              />
              <input
                id={`${id}-value-${index}`}
                aria-label={`${noun} ${index + 1} value`}
                placeholder="Value, or pick an asset"
                spellcheck={false}
                list={id}
                value={value}
                onFocus={({ currentTarget }) => value === mask && currentTarget.select()}
                onInput={({ currentTarget }) => setRows(rows.with(index, [key, tidy(currentTarget.value)]))}
              />
              <Button
                kind="quiet"
                icon="close"
                label={`Remove ${syntax.noun} ${index + 1}`}
                onClick={() => setRows(rows.toSpliced(index, 1))}
              />
            </div>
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

/** The same pairs, to read. */
export function PairList({ json }: { json: unknown }): VNode {
  const lines = pairRows(json).map(([name, value]) => `${name}: ${value}`);
  return <code>{lines.join("\n")}</code>;
}
