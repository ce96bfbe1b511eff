import type { ToolSet } from "../../mcp/tool-set.ts";
import type { Fetch } from "../../net/fetch.ts";
import type { Duplex } from "../../system/duplex.ts";
import type { Launch } from "../../system/launch.ts";

/**
 * How the gateway gets to a server for one caller, with asset references resolved. It holds until the hub's
 * configuration next changes; an upstream is replaced only if its `launch` or `identity` then differs.
 */
export type Reach =
  | { via: "child"; launch: Launch }
  | { via: "duplex"; identity: string; open(): Promise<Duplex> }
  | {
      via: "http";
      identity: string;
      url: string;
      /** Adds the server's headers and credentials, and holds the address rules. */
      fetch: Fetch;
      /** Values to scrub from errors. */
      secrets: string[];
    }
  | { via: "tools"; tools: ToolSet };
