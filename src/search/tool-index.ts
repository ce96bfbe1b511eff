import MiniSearch from "minisearch";
import { nextTurn } from "../children/turns.ts";
import { isRecord } from "../formats/json.ts";
import { termOf, wordsOf } from "./words.ts";

/** What is searched of a tool. The definition is whatever its server sent. */
interface Searchable {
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

/** The tools that have a term, by their positions, and what the term adds to the score of each. */
interface Postings {
  ids: Uint32Array;
  scores: Float32Array;
}

/** Ranks tools by the words that they share with a query, with BM25. It lets the event loop serve others as it works. */
export class ToolIndex<Tool> {
  readonly #index = new MiniSearch<Document>({
    fields: Object.keys(boost),
    tokenize: wordsOf,
    processTerm: (word) => this.#termOf(word),
    searchOptions: { boost, tokenize: (term) => [term], processTerm: (term) => term },
  });
  /** The term of each indexed word, since stemming is slow and most words repeat. */
  readonly #words = new Map<string, string | undefined>();
  /** Every indexed term, with its postings once a query has had it. A common term takes milliseconds to score. */
  readonly #terms = new Map<string, Postings | undefined>();

  private constructor(private readonly tools: Tool[]) {}

  static async of<Tool>(tools: Tool[], describe: (tool: Tool) => Searchable): Promise<ToolIndex<Tool>> {
    const built = new ToolIndex(tools);
    await inTurns(tools, (tool, id) => built.#index.add(documentOf(id, describe(tool))));
    built.#words.clear();
    return built;
  }

  /** Best first. It adds up the terms' scores itself: MiniSearch would also multiply by their number, which favours long texts. */
  async search(query: string, limit: number): Promise<Tool[]> {
    const terms = new Set(wordsOf(query.slice(0, maxFieldLength)).flatMap((word) => termOf(word) ?? []));
    const totals = new Float32Array(this.tools.length);
    await inTurns([...terms].slice(0, maxQueryTerms), (term) => {
      const { ids, scores } = this.#postingsOf(term);
      for (const [position, id] of ids.entries()) totals[id] = (totals[id] ?? 0) + (scores[position] ?? 0);
    });
    const least = Math.max(totals.toSorted().at(-limit) ?? 0, Number.MIN_VALUE);
    const best = [...totals.entries().filter(([, total]) => total >= least)].sort(([, a], [, b]) => b - a);
    return best.slice(0, limit).map(([id]) => this.tools[id] as Tool);
  }

  #termOf(word: string): string | undefined {
    return this.#words.getOrInsertComputed(word, () => {
      const term = termOf(word);
      if (term) this.#terms.set(term, undefined);
      return term;
    });
  }

  #postingsOf(term: string): Postings {
    const known = this.#terms.get(term);
    if (known) return known;
    const isIndexed = this.#terms.has(term);
    // A word that no tool has may be cut short or mistyped.
    const hits = this.#index.search(term, !isIndexed && term.length > 3 ? { prefix: true, fuzzy: 1 } : {});
    const postings = {
      ids: Uint32Array.from(hits, ({ id }) => id),
      scores: Float32Array.from(hits, ({ score }) => score),
    };
    if (isIndexed) this.#terms.set(term, postings);
    return postings;
  }
}

async function inTurns<Item>(items: Item[], work: (item: Item, position: number) => void): Promise<void> {
  let turnStart = performance.now();
  for (const [position, item] of items.entries()) {
    work(item, position);
    if (performance.now() - turnStart < turnMs) continue;
    await nextTurn();
    turnStart = performance.now();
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
