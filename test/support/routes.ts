import { routeTables } from "../../src/api/routes/index.ts";

const loaded = Object.entries(routeTables).map(async ([resource, load]) => [resource, await load()]);

/** Every REST route, by resource. */
export const routeTable: Record<string, Record<string, any>> = Object.fromEntries(await Promise.all(loaded));
