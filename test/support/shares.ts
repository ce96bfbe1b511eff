import { Shares } from "../../src/mcp/shares.ts";

/** A limit on bytes that no test reaches. */
export const plenty = () => new Shares({ setting: "maxBytesInFlight", unit: "bytes", size: () => 2 ** 30 });
