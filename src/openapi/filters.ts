import { filterPattern, filterSyntax } from "../api/server-types/swagger.ts";
import { matchesPattern } from "../api/tool-filter.ts";
import { invalidField } from "../diagnostics/failure.ts";

interface Filterable {
  /** The tool's name. */
  name: string;
  id?: string;
  method: string;
  path: string;
  tags: string[];
}

const subjects = {
  tag: ({ tags }) => tags,
  path: ({ path }) => [path],
  method: ({ method }) => [method],
  operation: ({ id, name }) => (id === undefined ? [name] : [id, name]),
} satisfies Record<string, (operation: Filterable) => string[]>;

/** An operation is kept if it matches a filter of each kind that is given, and none of those with `!`. */
export function compileFilters(expressions: string[]): (operation: Filterable) => boolean {
  const filters = expressions.map((expression) => {
    const [, not, kind, glob] = filterPattern.exec(expression.trim()) ?? [];
    if (glob === undefined) throw invalidField("filters", `'${expression}' ${filterSyntax}`);
    const subject = subjects[kind as keyof typeof subjects];
    const matches = (operation: Filterable): boolean => subject(operation).some((text) => globMatches(glob, text));
    return { excludes: not === "!", kind, matches };
  });
  const exclusions = filters.filter(({ excludes }) => excludes);
  const inclusions = filters.filter(({ excludes }) => !excludes);
  const kinds = [...Map.groupBy(inclusions, ({ kind }) => kind).values()];
  return (operation) =>
    kinds.every((alternatives) => alternatives.some(({ matches }) => matches(operation))) &&
    !exclusions.some(({ matches }) => matches(operation));
}

/** Only `*` is special, and it crosses slashes: paths are full of the braces and brackets of other glob dialects. */
function globMatches(glob: string, text: string): boolean {
  return matchesPattern(glob.toLowerCase(), text.toLowerCase());
}
