export interface Page<Item> {
  items: Item[];
  /** How many there are in all, if the reply says. */
  total?: number;
}

/** A hub reads the whole list for each page, so small pages would take quadratic time. */
export function pageSizeFor({ target }: { target: string }): number {
  return target === "hub" ? 5000 : 100;
}

/**
 * Reads a list to its end, or until it has `enough`. `read` asks for one page, whatever the route calls the two numbers.
 * A server may send fewer than it was asked for, so a short page ends the list only if no total says otherwise.
 */
export async function readAllPages<Item>(
  read: (skip: number, take: number) => Promise<Page<Item>>,
  pageSize = 100,
  enough = Number.POSITIVE_INFINITY,
): Promise<Item[]> {
  const all: Item[] = [];
  for (let previous: Item[] = []; ; ) {
    const { items, total } = await read(all.length, pageSize);
    // A server that ignores `skip` would otherwise be read for ever.
    if (items.length === 0 || Bun.deepEquals(items, previous)) return all;
    for (const item of items) all.push(item);
    if (all.length >= enough) return all;
    if (total === undefined ? items.length < pageSize : all.length >= total) return all;
    previous = items;
  }
}

/** `readAllPages` for an OData list: `read` gets the query options that select a page. */
export function readAllOData<Item>(
  client: { target: string },
  read: (page: { $skip: number; $top: number }) => Promise<{ value: Item[] }>,
): Promise<Item[]> {
  return readAllPages(async ($skip, $top) => ({ items: (await read({ $skip, $top })).value }), pageSizeFor(client));
}
