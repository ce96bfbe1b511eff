import * as v from "valibot";
import { Json } from "../../../mcp/json.ts";
import { fetchJson } from "../../../net/fetch-json.ts";
import { fetchFor } from "../../outbound/destination.ts";
import type { StoredGuardrail } from "../../registry/guardrails.ts";
import type { CallContext } from "../steps/step.ts";

const timeoutMs = 10_000;

const answer = v.object({
  allow: v.boolean(),
  reason: v.nullish(v.string()),
  redact: v.nullish(v.pipe(v.array(v.pipe(v.string(), v.nonEmpty())), v.maxLength(1000))),
});

type CheckerAnswer = v.InferOutput<typeof answer>;

/** Asks the user's own checker about a part of a call. Throws unless it gives a clear answer. */
export async function askChecker(
  { hub, binding: { server, caller }, tool }: CallContext,
  { settings, trustedHosts }: StoredGuardrail,
  part: { method: string; stage: string; content: Json },
): Promise<CheckerAnswer> {
  const { status, ok, body } = await fetchJson(await fetchFor(hub, { trustedHosts }), settings.url ?? "", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: Json.of({ server: server.slug, folderKey: server.folderKey, user: caller.userName, tool, ...part }).text,
    // Following one could turn the request into a GET, which would be answered without the content.
    redirect: "manual",
    timeoutMs,
  });
  if (ok && v.is(answer, body)) return body;
  throw new Error(ok ? `Its answer is not like {"allow": true}.` : `It answered with HTTP ${status}.`);
}
