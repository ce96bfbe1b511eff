import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the tree of components. */
export class Store<Value> {
  readonly #listeners = new Set<() => void>();
  #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  /** Returns a function that unsubscribes. */
  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    const update = (): void => setSeen(() => store.value);
    update();
    return store.watch(update);
  }, [store]);
  return store.value;
}

/** A store kept in localStorage and shared with the console's other tabs. */
export function persistedStore<Value>(name: string): Store<Value | undefined> {
  const key = `${location.pathname}${name}`;
  const read = (): Value | undefined => JSON.parse(localStorage.getItem(key) ?? "null") ?? undefined;
  const store = new Store(read());
  store.watch(() => localStorage.setItem(key, JSON.stringify(store.value ?? null)));
  window.addEventListener("storage", (event) => event.key === key && store.set(read()));
  return store;
}
