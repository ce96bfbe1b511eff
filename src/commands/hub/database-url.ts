import type { Flag } from "../../api/flags.ts";
import type { Invocation } from "../../cli/command.ts";
import { secretValue } from "../../cli/secret-value.ts";
import { type Client, createClient } from "../../client/client.ts";
import { localLogin } from "../../client/logins.ts";

export const databaseUrlFlag = {
  type: "string",
  valueHint: "url",
  description: "The PostgreSQL database, as postgres://… or env.NAME (default: UIP_HUB_DATABASE_URL)",
} as const satisfies Flag;

export async function databaseUrlIn(given: string | undefined): Promise<string | undefined> {
  return given === undefined ? process.env.UIP_HUB_DATABASE_URL || undefined : secretValue(given, "--database-url");
}

/** An admin's client for the hub in a database. It needs no login, since the URL already gives full access. */
export async function connectToDatabase(invocation: Invocation, given: string): Promise<Client> {
  const { openInProcess } = await import("../../hub/embedded.ts");
  const { baseUrl, fetch, created, close } = await openInProcess(
    invocation.log,
    await secretValue(given, "--database-url"),
  );
  invocation.defer(close);
  if (created) invocation.log.warn("The database was empty, and now holds a new hub.");
  return createClient(localLogin, { baseUrl, fetch, authorization: async () => undefined }, invocation);
}
