import { isRecord } from "../../../formats/json.ts";
import type { Json } from "../../../mcp/json.ts";
import type { Binding } from "../binding.ts";

/** The same for one user's calls of one tool with equal arguments, in whatever order a model writes them. */
export function fingerprintOf({ owner }: Binding, params: Json, requestState?: Json): string {
  const parts = [owner, params.get("name")?.string, params.get("arguments")?.toData() ?? {}, requestState?.toData()];
  const text = JSON.stringify(parts, (_key, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
  return Bun.CryptoHasher.hash("sha256", text, "base64");
}
