import { createParser, type EventSourceMessage } from "eventsource-parser";
import { nextTurn, Pace } from "../../children/turns.ts";
import { chunksOf } from "../../net/capped.ts";
import { Arrival } from "../intake.ts";
import { tooLarge } from "../message.ts";
import type { Receiver } from "./transport.ts";

/** How much is parsed at a time. */
const pieceBytes = 64 * 1024;

/** What is needed to resume an event stream. */
export interface ResumePoint {
  lastEventId?: string;
  retryMs?: number;
}

export function isEventStream(response: Response): boolean {
  return response.headers.get("content-type")?.toLowerCase().startsWith("text/event-stream") ?? false;
}

/** Reads a stream of server-sent events to its end. Throws a Failure at an event past the limit. */
export async function readEvents(
  response: Response,
  { limits, intake }: Pick<Receiver, "limits" | "intake">,
  onEvent: (event: EventSourceMessage) => unknown,
  position: ResumePoint = {},
): Promise<void> {
  const decoder = new TextDecoder();
  const pace = new Pace();
  using arrival = new Arrival(intake);
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: limits.messageBytes + 1024,
    onEvent: (event) => events.push(event),
    onRetry(ms) {
      position.retryMs = ms;
    },
    onError(error) {
      if (error.type === "max-buffer-size-exceeded") throw tooLarge(limits);
    },
  });
  const deliver = async (event: EventSourceMessage): Promise<void> => {
    if (event.data.length > limits.messageBytes) throw tooLarge(limits);
    position.lastEventId = event.id ?? position.lastEventId;
    const since = performance.now();
    if (event.data) await onEvent(event);
    arrival.ended();
    if (pace.isSpent(since)) await nextTurn();
  };
  for await (const chunk of chunksOf(response)) {
    for (let at = 0; at < chunk.length; at += pieceBytes) {
      const since = performance.now();
      const piece = chunk.length > pieceBytes ? chunk.subarray(at, at + pieceBytes) : chunk;
      const text = decoder.decode(piece, { stream: true });
      parser.feed(text);
      if (pace.isSpent(since)) await nextTurn();
      for (const event of events.splice(0)) await deliver(event);
      // A blank line also ends a keep-alive comment, of which a quiet stream may carry any number.
      if (/\n\r?\n$/.test(text.slice(-3))) arrival.ended();
      else await arrival.grew(text.length);
    }
  }
}

export function carriesMessage({ event }: EventSourceMessage): boolean {
  return event === undefined || event === "message";
}
