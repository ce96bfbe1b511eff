/** Clients allow 60 to 64 characters, of which their prefix for the server takes some. */
const maxToolName = 48;
const maxArgumentName = 64;

interface Nameable {
  id?: string;
  method: string;
  path: string;
}

/**
 * Returns how to name each of these operations. A name that is too long or not unique ends in a hash of method and
 * path, so it does not depend on order and never passes from one operation to another.
 */
export function toolNamer(operations: Nameable[]): (operation: Nameable) => string {
  const byName = Map.groupBy(operations, plainName);
  return (operation) => {
    const name = plainName(operation);
    if (name.length <= maxToolName && byName.get(name)?.length === 1) return name;
    const hash = Bun.SHA256.hash(`${operation.method} ${operation.path}`, "hex").slice(0, 8);
    return `${name.slice(0, maxToolName - hash.length - 1)}_${hash}`;
  };
}

/** The nearest name that clients accept for a top-level argument: `$filter` gives `filter`, `a[b]` gives `a_b`. */
export function argumentName(wireName: string): string {
  const name = isArgumentName(wireName) ? wireName : joinWords(wireName, /[^\w.-]+/);
  return name.slice(0, maxArgumentName).replace(/^(__proto__)?$/, "value");
}

export function isArgumentName(name: string): boolean {
  return /^[\w.-]{1,64}$/.test(name) && name !== "__proto__";
}

/** Takes `name` or, if that is taken, a numbered form of it. */
export function uniqueName(name: string, taken: Set<string>): string {
  let unique = name;
  // Starting from the set's size finds a free number at once, however many names are the same.
  for (let number = taken.has(`${name.slice(0, 56)}_2`) ? taken.size : 2; taken.has(unique); number++) {
    unique = `${name.slice(0, 56)}_${number}`;
  }
  taken.add(unique);
  return unique;
}

function plainName({ id, method, path }: Nameable): string {
  return joinWords(id ?? "", /[^\w-]+/) || joinWords(`${method.toLowerCase()} ${path}`, /[^\w-]+/);
}

function joinWords(text: string, separators: RegExp): string {
  return text.normalize("NFD").replace(/\p{M}/gu, "").split(separators).filter(Boolean).join("_");
}
