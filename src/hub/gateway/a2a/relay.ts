import { Failure } from "../../../diagnostics/failure.ts";
import { scrub } from "../../../diagnostics/scrub.ts";
import { isRecord, jsonIn } from "../../../formats/json.ts";
import { Scrubber } from "../../../mcp/scrubber.ts";
import { overhead } from "../../../mcp/shares.ts";
import { readCapped } from "../../../net/capped.ts";
import { type Caller, type CallerId, requireCaller } from "../../access/caller.ts";
import { InFlight } from "../../access/in-flight.ts";
import { credentialedFetch } from "../../connections/credentials.ts";
import type { Hub } from "../../hub.ts";
import { cardPaths, gatewayCard } from "../../registry/agent-card.ts";
import { a2aUrlOf, findAgent, type StoredAgent, urlsOf } from "../../registry/agents.ts";
import { settings } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import { logTurnedAway } from "../turned-away.ts";
import { AgentCall, AgentCalls } from "./calls.ts";
import { asksForCard, methodOf, upstreamUrl } from "./endpoint.ts";
import { headersForAgent, headersForCaller } from "./headers.ts";
import { AgentCallRecord, mayNameAddress } from "./record.ts";
import { scrubStream } from "./scrub-stream.ts";
import { AgentCallTrace } from "./trace.ts";

/** An error or an extended card is not streamed, but read and rewritten in one go. */
const maxWholeBytes = 2 ** 20;

export interface AgentPath {
  folderKey: string;
  slug: string;
  /** What follows the slug. */
  rest: string;
}

interface Message {
  request: Request;
  url: URL;
  body: Uint8Array<ArrayBuffer> | null;
  asksForCard: boolean;
  record: AgentCallRecord;
}

/** Serves an agent at its `a2aUrl`. Messages pass as they are, whatever the version of A2A. */
export async function relayToAgent(hub: Hub, request: Request, sender: Caller, path: AgentPath): Promise<Response> {
  const { store } = hub;
  const atStart = await authorize(store, sender, path);
  if ((request.method === "GET" || request.method === "HEAD") && cardPaths.includes(path.rest)) {
    if (!atStart.agent.isActive) throw inactive(atStart.agent);
    return cardResponse(request, gatewayCard(atStart.agent.settings.card, await a2aUrlOf(store, atStart.agent)));
  }
  const { maxMessageBytes, silentCallSeconds } = await settings(store);
  const inFlight = hub.service(InFlight);
  using hold = inFlight.hold(sender);
  const rules = { sender, hold, maxBytes: maxMessageBytes, what: "The message" };
  const body = request.body && (await inFlight.read(request, rules));
  const method = await methodOf(request, path.rest, body);
  // The body may have taken minutes to arrive.
  const { caller, agent } = await authorize(store, sender, path);
  const client = request.headers.get("user-agent") ?? undefined;
  if (!agent.isActive) {
    const failure = inactive(agent);
    logTurnedAway(hub, { use: { caller, target: agent }, tool: method, client }, failure);
    throw failure;
  }
  const url = upstreamUrl(agent, request, path.rest);
  const call = new AgentCall(caller, agent, request.signal, silentCallSeconds);
  const whileOpen = hold.another();
  whileOpen.resize(overhead.request);
  void call.ended.then(() => whileOpen.release());
  const record = new AgentCallRecord(hub, call, method, client);
  record.trace = hub.tracer && new AgentCallTrace(hub.tracer, call, method, request.headers);
  const message = { request, url, body, asksForCard: asksForCard(method), record };
  try {
    return await hub.service(AgentCalls).run(call, () => forward(hub, call, message, maxMessageBytes));
  } catch (error) {
    record.failed(error);
    if (!mayNameAddress(error) || caller.may("seeDetails", agent.folderKey)) throw error;
    throw new Failure("upstream_failed", "The agent could not be reached.", {
      instructions: "An editor can see more.",
    });
  }
}

/** The caller and the agent as they are now. Throws a Failure unless the caller may act in the agent's folder. */
async function authorize(
  store: Store,
  callerId: CallerId,
  path: AgentPath,
): Promise<{ caller: Caller; agent: StoredAgent }> {
  const [folderKey, slug] = [path.folderKey.toLowerCase(), path.slug];
  const caller = await requireCaller(store, callerId);
  caller.requireIn("act", folderKey);
  const agent = await store.cached(`agent ${folderKey}/${slug.toLowerCase()}`, () => findAgent(store, folderKey, slug));
  return { caller, agent };
}

function inactive({ slug }: StoredAgent): Failure {
  return new Failure("conflict", `The A2A agent '${slug}' is inactive.`, {
    instructions: "An editor can update it with --is-active true.",
  });
}

async function forward(hub: Hub, call: AgentCall, message: Message, maxBytes: number): Promise<Response> {
  const { caller, agent, signal } = call;
  const { request, url, body, record } = message;
  // The etag in the key stands for all of the agent's settings.
  const { fetch, secrets } = await hub.store.cached(`agent ${agent.etag} for ${caller.userId}`, () =>
    credentialedFetch(hub, caller, { ...agent, kind: "agents" }, agent.settings, urlsOf(agent.settings)),
  );
  record.secrets = secrets;
  const headers = headersForAgent(request);
  record.trace?.passOn(headers);
  const response = await fetch(url, { method: request.method, headers, body, signal });
  const head = { status: response.status, headers: headersForCaller(response, agent, secrets) };
  const scrubber = new Scrubber(secrets);
  using hold = hub.service(InFlight).hold(caller);
  if (response.ok && response.body && !message.asksForCard) {
    const rules = { scrub: (line: string) => scrubber.longText(line, caller.userId), maxBytes, hold: hold.another() };
    const scrubbed = scrubber.isEmpty ? response.body : scrubStream(response.body, rules);
    return new Response(record.streaming(call.stream(scrubbed)), head);
  }

  const bytes = await readCapped(response, Math.min(maxBytes, maxWholeBytes), "The agent's answer", hold);
  const text = new TextDecoder().decode(bytes);
  call.end();
  const isCard = response.ok && message.asksForCard;
  const answer = isCard
    ? withGatewayCard(scrubber.text(text), await a2aUrlOf(hub.store, agent))
    : scrub(scrubber.text(text), secrets);
  record.answered(response.status, answer);
  return new Response(answer || null, head);
}

/** The card as JSON, or 304 for a caller who has it already. */
function cardResponse(request: Request, card: unknown): Response {
  const text = JSON.stringify(card);
  const etag = `"${Bun.hash(text).toString(36)}"`;
  const headers = { etag, "cache-control": "private, max-age=60", "content-type": "application/json" };
  const known = request.headers.get("if-none-match") ?? "";
  return known === "*" || known.includes(etag)
    ? new Response(null, { status: 304, headers })
    : new Response(text, { headers });
}

/** Rewrites an extended card, bare or as a JSON-RPC result. Its own URLs would make the client bypass the hub. */
function withGatewayCard(text: string, a2aUrl: string): string {
  const answer = jsonIn(text);
  if (!isRecord(answer)) throw new Failure("upstream_failed", "The agent's extended card is not a JSON object.");
  if (isRecord(answer.result)) return JSON.stringify({ ...answer, result: gatewayCard(answer.result, a2aUrl) });
  return answer.jsonrpc ? text : JSON.stringify(gatewayCard(answer, a2aUrl));
}
