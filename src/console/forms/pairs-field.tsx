import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { assetReference, referencedAsset } from "../../api/asset-references.ts";
import type { PairSyntax } from "../../api/pairs.ts";
import { assetRoutes } from "../../api/routes/assets.ts";
import { mask } from "../../api/secrets.ts";
import { useRows } from "../data/use-load.ts";
import { useFolder } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { Field } from "./field.tsx";
import { useValue } from "./form.ts";
import { PairInputs } from "./pair-inputs.tsx";
import { type PairRow, pairRows } from "./pair-rows.ts";

/** Headers or variables, with the folder's assets offered as values. */
export function PairsField({ name, label, syntax }: { name: string; label: string; syntax: PairSyntax }): VNode {
  const { folderKey } = useFolder();
  const assets = useRows(assetRoutes.list, { folderKey }).value?.map(({ Name }) => Name);
  const [rows = [], setRows] = useValue<PairRow[]>(name);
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
              {...{ id, index, row, syntax }}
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

/** The same pairs, to read. */
export function PairList({ json }: { json: unknown }): VNode {
  const lines = pairRows(json).map(([name, value]) => `${name}: ${value}`);
  return <code>{lines.join("\n")}</code>;
}
