import MiniSearch from "minisearch";
import { nextTurn } from "../children/turns.ts";
import { isRecord } from "../formats/json.ts";
import { termOf, wordsOf } from "./words.ts";

/** What is searched of a tool. The definition is whatever its server sent. */
export interface Searchable {
  definition: Record<string, unknown>;
  server: { name: string; description: string };
}

/** What a tool says of itself counts for more than its parameters and its server. */
const boost = { own: 1, context: 0.5 };

type Document = { id: number } & Record<keyof typeof boost, string>;

/** These bound the work for one tool, and for one query. */
const maxFieldLength = 2000;
const maxQueryTerms = 32;

const turnMs = 5;

/** Ranks tools by the words that they share with a query, with BM25. */
export class ToolIndex<Tool> {
  readonly #terms = new Set<string>();
  readonly #index = new MiniSearch<Document>({
    fields: Object.keys(boost),
    tokenize: wordsOf,
    processTerm: (word) => {
      const term = termOf(word);
      if (term) this.#terms.add(term);
      return term;
    },
  });

  private constructor(private readonly tools: Tool[]) {}

  /** Lets the event loop serve others while it works. */
  static async of<Tool>(tools: Tool[], describe: (tool: Tool) => Searchable): Promise<ToolIndex<Tool>> {
    const built = new ToolIndex(tools);
    let turnStart = performance.now();
    for (const [id, tool] of tools.entries()) {
      built.#index.add(documentOf(id, describe(tool)));
      if (performance.now() - turnStart < turnMs) continue;
      await nextTurn();
      turnStart = performance.now();
    }
    return built;
  }

  /** Best first. */
  search(query: string, limit: number): Tool[] {
    const terms = new Set(wordsOf(query.slice(0, maxFieldLength)).flatMap((word) => termOf(word) ?? []));
    const isUnknown = (term: string): boolean => term.length > 3 && !this.#terms.has(term);
    const hits = this.#index.search([...terms].slice(0, maxQueryTerms).join(" "), {
      boost,
      tokenize: (text) => text.split(" "),
      processTerm: (term) => term,
      // A word that no tool has may be cut short or mistyped.
      prefix: isUnknown,
      fuzzy: (term) => isUnknown(term) && 1,
    });
    // MiniSearch multiplies by the number of terms that match, which favours long descriptions.
    const ranked = hits.map(({ id, score, queryTerms }) => ({ id, score: score / queryTerms.length }));
    return ranked
      .sort((a, b) => b.score - a.score)
      .slice(0, limit)
      .map(({ id }) => this.tools[id] as Tool);
  }
}

function documentOf(id: number, { definition, server }: Searchable): Document {
  const { name, title, description, inputSchema } = definition;
  const properties = isRecord(inputSchema) && isRecord(inputSchema.properties) ? inputSchema.properties : {};
  const parameters = Object.entries(properties).flatMap(([key, schema]) => [
    key,
    isRecord(schema) && schema.description,
  ]);
  return {
    id,
    // In one field, so that a word in both name and description is not scored twice over. The name weighs double.
    own: textOf([name, name, title, description]),
    context: textOf([server.name, server.description, ...parameters]),
  };
}

function textOf(parts: unknown[]): string {
  return parts
    .filter((part) => typeof part === "string")
    .join(" ")
    .slice(0, maxFieldLength);
}
