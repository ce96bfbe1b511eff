import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Failure } from "../../diagnostics/failure.ts";
import { reloadViews } from "../data/api.ts";
import { asFailure } from "../data/http.ts";

export type Values = Record<string, unknown>;

export interface Form<V extends Values = Values> {
  values: V;
  initial: V;
  isChanged: boolean;
  isBusy: boolean;
  /** Why the last attempt failed. */
  failure?: Failure;
  set(change: Partial<V>): void;
  /** What the last attempt found wrong with a field, until the field is edited. */
  problemWith(name: string): string | undefined;
  attempt(action: (values: V) => Promise<unknown>): Promise<void>;
}

export function useForm<V extends Values>(start: V): Form<V> {
  const [initial] = useState(start);
  const [values, setValues] = useState(start);
  const [isBusy, setBusy] = useState(false);
  const [refused, setRefused] = useState<{ failure: Failure; values: V }>();
  return {
    values,
    initial,
    isChanged: JSON.stringify(values) !== JSON.stringify(initial),
    isBusy,
    failure: refused?.failure,
    set: (change) => setValues((old) => ({ ...old, ...change })),
    problemWith(name) {
      if (!refused || refused.values[name] !== values[name]) return undefined;
      const problems = Object.entries(refused.failure.details.fields ?? {});
      return problems.find(([path]) => fieldAt(path) === name)?.[1][0];
    },
    async attempt(action) {
      if (isBusy) return;
      setBusy(true);
      setRefused(undefined);
      await action(values).catch((error) => {
        const failure = asFailure(error);
        setRefused({ failure, values });
        // What is behind the form is out of date.
        if (failure.code === "not_found" || failure.code === "permission_denied") reloadViews();
      });
      setBusy(false);
    },
  };
}

/** The field that shows a problem at this path of a payload. A slug is never typed: it is the name. */
function fieldAt(path: string): string {
  const field = path.replace(/^server\./, "").replace(/\.\d+(?:\..*)?$/, "");
  return field === "slug" ? "name" : field;
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useEnclosingForm(): Form {
  const form = useContext(FormContext);
  if (!form) throw new Error("A field needs a form around it.");
  return form;
}

export function useValue<Value>(name: string): [Value | undefined, (value: Value) => void] {
  const { values, set } = useEnclosingForm();
  return [Object.hasOwn(values, name) ? (values[name] as Value) : undefined, (value) => set({ [name]: value })];
}
