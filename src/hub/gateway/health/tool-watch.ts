import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../../../mcp/json.ts";
import type { ToolDefinition } from "../../../mcp/tools.ts";
import type { Tools } from "../../../mcp/upstream/tool-cache.ts";
import { orTimeout } from "../../../mcp/upstream/upstream.ts";
import type { Binding } from "../binding.ts";
import { Allowance, refillMs } from "./allowance.ts";
import type { HealthMonitor } from "./monitor.ts";

/** How long a read of health, or shutdown, waits for a listing. */
const maxWaitMs = 2000;
/** Comparing and storing more would hold up other requests. A refresh still stores them. */
const maxCharacters = 4 * 2 ** 20;

/** Tells the monitor what one running server lists, whenever that may have changed. */
export class ToolWatch {
  #reported?: string;
  #relayed?: string;
  #isStale = false;
  #isListing = false;
  readonly #listings = new Allowance();

  /** `list` gives nothing if the server is not running, since it is never started for this. */
  constructor(
    private readonly monitor: HealthMonitor,
    private readonly list: () => Promise<{ binding: Binding; tools: Tools } | undefined>,
  ) {}

  /** A new process or session has opened. */
  opened(): void {
    this.#reported = undefined;
    this.check();
  }

  /** Lists the tools in the background. */
  check(): void {
    this.#isStale = true;
    if (!this.#isListing) void this.#listWhileStale();
  }

  /** Takes a page of a caller's `tools/list`, which shows a change that the server did not announce. */
  relayed(binding: Binding, page: Json[]): void {
    const signature = signatureOf(binding, page);
    if (signature !== this.#relayed && signature !== this.#reported) this.check();
    this.#relayed = signature;
  }

  /** Takes the whole list. */
  listed(binding: Binding, tools: Tools): void {
    const all = [...tools.values()];
    const signature = signatureOf(binding, all);
    if (signature === this.#reported) return;
    this.#reported = signature;
    if (all.reduce((sum, { text }) => sum + text.length, 0) <= maxCharacters)
      this.monitor.listed(binding, usableTools(tools));
  }

  async #listWhileStale(): Promise<void> {
    this.#isListing = true;
    while (this.#isStale) {
      if (this.#listings.isSpent) {
        await sleep(refillMs, undefined, { ref: false });
        continue;
      }
      this.#listings.spend();
      this.#isStale = false;
      // A caller who needs the list will meet the same failure, and that is recorded.
      const listing = this.list().then(
        (found) => found && this.listed(found.binding, found.tools),
        () => {},
      );
      this.monitor.waitFor(orTimeout(listing, maxWaitMs));
      await listing;
    }
    this.#isListing = false;
  }
}

/** No client could use a tool with no name or input schema, but it is no reason to refuse the server's others. */
export function isUsableTool(tool: Json): boolean {
  return !!(tool.get("name")?.string && tool.get("inputSchema")?.isObject);
}

export function usableTools(tools: Tools): ToolDefinition[] {
  return [...tools.values()].filter(isUsableTool).map((tool) => tool.toData() as ToolDefinition);
}

/** Includes the etag, so that the same list is reported again after pinning is turned on or off. */
function signatureOf({ server }: Binding, tools: Json[]): string {
  return `${server.etag} ${tools.reduce((hash, { text }) => Bun.hash.wyhash(text, hash), 0n)}`;
}
