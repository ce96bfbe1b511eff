import { type Call, ownCall } from "../call.ts";
import { resultOf, UpstreamFailure } from "../failures.ts";
import { Json } from "../json.ts";
import { codeOf, errorCodes, type Reply } from "../message.ts";

export type Tools = ReadonlyMap<string, Json>;

const maxPages = 1000;

/** Caches a server's tools by name, from all pages of `tools/list`. */
export class ToolCache {
  #known?: Promise<Tools>;
  #loading?: Promise<Tools>;

  constructor(private readonly send: (call: Call) => Promise<Reply>) {}

  /** The cached tools. They are stale only if the server changed them without a notification. */
  known(): Promise<Tools> {
    return this.#known ?? this.current();
  }

  /** Fetches the tools again. Concurrent callers share one fetch. */
  current(): Promise<Tools> {
    if (this.#loading) return this.#loading;
    const loading = this.#load();
    this.#known = this.#loading = loading;
    loading.then(
      () => {
        if (this.#loading === loading) this.#loading = undefined;
      },
      () => this.forget(),
    );
    return loading;
  }

  forget(): void {
    this.#known = this.#loading = undefined;
  }

  async #load(): Promise<Tools> {
    const tools = new Map<string, Json>();
    const seen = new Set<string>();
    for (let cursor: string | undefined; ; ) {
      const reply = await this.send(ownCall("tools/list", Json.of({ cursor })));
      if (codeOf(reply) === errorCodes.methodNotFound) return tools;
      const page = resultOf(reply, "tools/list");
      for (const tool of page.get("tools")?.items ?? []) tools.set(tool.get("name")?.string ?? "", tool);
      // An empty string is a cursor like any other.
      cursor = page.get("nextCursor")?.string;
      if (cursor === undefined || seen.has(cursor)) return tools;
      if (seen.add(cursor).size >= maxPages) {
        throw new UpstreamFailure(`The server's list of tools goes on for more than ${maxPages} pages.`);
      }
    }
  }
}
