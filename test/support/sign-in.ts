import { browse } from "../fixtures/oauth-server.ts";
import type { Machine } from "./uip.ts";

/** Runs a command that waits for a sign-in, and goes where it says, as a person with a browser would. */
export async function signIn(machine: Machine, command: string) {
  const child = machine.spawn(`is connections ${command}`);
  let told = "";
  for await (const chunk of child.stderr.values({ preventCancel: true })) {
    told += Buffer.from(chunk);
    if (/Sign in at \S+\n/.test(told)) break;
  }
  const authUrl = /Sign in at (\S+)/.exec(told)?.[1];
  if (!authUrl) throw new Error(`No sign-in was offered:\n${await child.stdout.text()}${told}`);
  const page = await (await browse(authUrl)).text();
  const envelope = await child.stdout.json();
  return { envelope, id: envelope.Data?.ConnectionId, page, query: new URL(authUrl).searchParams };
}
