const renewEvery = 128;

/**
 * A long-lived map whose entries each last for one request.
 *
 * As entries come and go, a `Map` moves to new tables, and each table that it leaves points to the next. So once one of
 * them has survived a garbage collection, all later ones do too, with every request that they held, until the next full
 * collection. Starting a new `Map` now and then cuts that chain.
 *
 * Do not add to it while iterating over it.
 */
export class ChurnMap<Key, Value> {
  #entries = new Map<Key, Value>();
  #additions = 0;

  get size(): number {
    return this.#entries.size;
  }

  has(key: Key): boolean {
    return this.#entries.has(key);
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key);
  }

  set(key: Key, value: Value): this {
    // A larger map is copied less often, so the cost of each addition stays constant.
    if (++this.#additions > renewEvery + this.size) {
      this.#entries = new Map(this.#entries);
      this.#additions = 0;
    }
    this.#entries.set(key, value);
    return this;
  }

  delete(key: Key): boolean {
    return this.#entries.delete(key);
  }

  keys(): MapIterator<Key> {
    return this.#entries.keys();
  }

  values(): MapIterator<Value> {
    return this.#entries.values();
  }

  [Symbol.iterator](): MapIterator<[Key, Value]> {
    return this.#entries.entries();
  }
}
