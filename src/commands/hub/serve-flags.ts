import type { Flags, FlagValues } from "../../api/flags.ts";
import { missingInput } from "../../cli/input.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { readTextFile } from "../../files/read.ts";
import type { ServeOptions } from "../../hub/serve.ts";
import { databaseUrlFlag, databaseUrlIn } from "./database-url.ts";

export const serveFlags = {
  host: {
    type: "string",
    default: "127.0.0.1",
    description: "The address to listen on; beyond loopback it needs TLS",
  },
  port: { type: "integer", default: 8700, min: 0, max: 65_535, description: "The port; 0 picks a free one" },
  "public-url": {
    type: "string",
    valueHint: "url",
    description: "Where clients reach the hub, if not at its own address",
  },
  "tls-cert": { type: "string", valueHint: "file", description: "The certificate chain, in PEM" },
  "tls-key": { type: "string", valueHint: "file", description: "Its private key, in PEM" },
  "database-url": databaseUrlFlag,
  "advertise-url": {
    type: "string",
    valueHint: "url",
    description: "Where other replicas reach this one, if not at its own address",
  },
} as const satisfies Flags;

/** Checks the flags, and reads the files and variables that they name. */
export async function listeningIn(
  args: FlagValues<typeof serveFlags>,
): Promise<Omit<ServeOptions, "log" | "consoleFiles">> {
  const tls = await readTls(args["tls-cert"], args["tls-key"]);
  const databaseUrl = await databaseUrlIn(args["database-url"]);
  if (args["advertise-url"] !== undefined && !databaseUrl) {
    throw invalidField("--advertise-url", "is for replicas.", "Give --database-url too, or leave it out.");
  }
  return {
    host: args.host,
    port: args.port,
    publicUrl: checkUrl("--public-url", args["public-url"]),
    advertiseUrl: checkUrl("--advertise-url", args["advertise-url"]),
    databaseUrl,
    tls,
  };
}

function checkUrl(flag: string, typed: string | undefined): string | undefined {
  if (typed === undefined) return undefined;
  const url = URL.parse(typed);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname)
    return url.href.replace(/\/+$/, "");
  throw invalidField(
    flag,
    "must be an http or https URL with no user or query.",
    "Write it like https://mcp.example.com.",
  );
}

async function readTls(
  cert: string | undefined,
  key: string | undefined,
): Promise<{ cert: string; key: string } | undefined> {
  if (cert === undefined && key === undefined) return undefined;
  if (cert === undefined || key === undefined)
    throw missingInput("--tls-cert and --tls-key go together.", "Give both.");
  const maxBytes = 2 ** 20;
  return { cert: await readTextFile(cert, maxBytes), key: await readTextFile(key, maxBytes) };
}
