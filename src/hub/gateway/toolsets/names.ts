export const searchToolName = "search_tools";
export const callToolName = "call_tool";
export const callReadOnlyToolName = "call_read_only_tool";

/** A server named `search` with a tool named `tools` must not get one of these. */
const reserved = [searchToolName, callToolName, callReadOnlyToolName];

/** Clients allow 60 to 64 characters, of which their prefix for the server takes some. */
const maxLength = 48;
const hashLength = 8;
/** In a shortened name, so that most of it is left for the tool. */
const maxSlugLength = 16;

/**
 * The name of a server's tool in every toolset. It depends on nothing else, so a client's saved approvals survive any
 * change of members. A slug has no underscore, so two servers' names cannot collide.
 */
export function servedName(slug: string, tool: string): string {
  const plain = plainName(slug, tool);
  if (plain.length <= maxLength && /^[\w-]+$/.test(plain) && !reserved.includes(plain)) return plain;
  const hash = Bun.SHA256.hash(plain, "hex").slice(0, hashLength);
  const readable = `${slug.slice(0, maxSlugLength)}_${tool.replace(/[^\w-]+/g, "_")}`;
  return `${readable.slice(0, maxLength - hashLength - 1)}_${hash}`;
}

/** Prompts keep this form, since no model's API limits their names. */
export function plainName(slug: string, name: string): string {
  return `${slug}_${name}`;
}

export function mayBeShortened(name: string): boolean {
  return /_[\da-f]{8}$/.test(name);
}

/** The reverse of `plainName`. */
export function splitName(plain: string): { slug: string; name: string } | undefined {
  const end = plain.indexOf("_");
  return end > 0 ? { slug: plain.slice(0, end), name: plain.slice(end + 1) } : undefined;
}
