import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Route, RouteInput, RouteReply } from "../../api/route.ts";
import type { Failure } from "../../diagnostics/failure.ts";
import { reloadCount, send } from "./api.ts";
import { asFailure } from "./http.ts";
import { useStore } from "./store.ts";

/** Neither is set while the first load is under way. */
export interface Loaded<Value> {
  value?: Value;
  failure?: Failure;
}

/**
 * Loads what `key` names. After every write, and when `variant` changes, it loads again while the old value stays on
 * screen.
 */
export function useLoad<Value>(key: string, load: () => Promise<Value>, variant?: string): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value> & { key?: string }>({});
  const current = useStore(reloadCount);
  useLayoutEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setState({ key, value }),
      // A failed reload must not take away a form that someone is filling in.
      (error) => isWanted && setState((old) => ({ ...(old.key === key && old), key, failure: asFailure(error) })),
    );
    return () => {
      isWanted = false;
    };
  }, [key, variant, current]);
  return state.key === key ? state : {};
}

/**
 * Like `useLoad`, and also loads again `everyMs` after each answer, while the page is visible. If `everyMs` returns undefined, that stops. `load` is given the last value.
 */
export function useLive<Value>(
  key: string,
  everyMs: number | ((known?: Value) => number | undefined),
  load: (known?: Value) => Promise<Value>,
): Loaded<Value> {
  const [round, setRound] = useState(0);
  const loaded: Loaded<Value> = useLoad(key, () => load(loaded.value), String(round));
  useEffect(() => {
    const pauseMs = typeof everyMs === "number" ? everyMs : everyMs(loaded.value);
    if (pauseMs === undefined || (loaded.value === undefined && !loaded.failure)) return;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      setRound((last) => last + 1);
    }, pauseMs);
    return () => clearInterval(timer);
  }, [loaded]);
  return loaded;
}

export function useRoute<R extends Route>(route: R, input: RouteInput<R>): Loaded<RouteReply<R>> {
  return useLoad(route.path + JSON.stringify(input), () => send(route, input));
}

/** For a route whose reply holds its rows under `value`. */
export function useRows<Row, R extends Route>(
  route: R & { reply: { value: Row[] } },
  input: RouteInput<R>,
): Loaded<Row[]> {
  const { value, failure } = useRoute<R>(route, input) as Loaded<{ value: Row[] }>;
  return { value: value?.value, failure };
}
