import type { StoredServer } from "../registry/servers.ts";
import type { Reach } from "../servers/types/server-type.ts";

/** A way to a server, and what the pool needs to know of it. */
export interface Target {
  reach: Reach;
  /** An upstream is replaced when this changes. */
  fingerprint: string;
  secrets: string[];
}

export function targetOf(reach: Reach, { restarts }: StoredServer): Target {
  const identity = reach.via === "tools" ? "" : reach.via === "child" ? reach.launch : reach.identity;
  const fingerprint = Bun.CryptoHasher.hash("sha256", JSON.stringify([identity, restarts]), "base64");
  const secrets = reach.via === "child" ? reach.launch.secrets : reach.via === "http" ? reach.secrets : [];
  return { reach, fingerprint, secrets: secrets ?? [] };
}
