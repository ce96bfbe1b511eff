import { createParser, type EventSourceMessage } from "eventsource-parser";
import { type Limits, tooLarge } from "../message.ts";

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
  limits: Limits,
  onEvent: (event: EventSourceMessage) => void,
  position: ResumePoint = {},
): Promise<void> {
  const decoder = new TextDecoder();
  const parser = createParser({
    maxBufferSize: limits.messageBytes + 1024,
    onEvent(event) {
      if (event.data.length > limits.messageBytes) throw tooLarge(limits);
      position.lastEventId = event.id ?? position.lastEventId;
      if (event.data) onEvent(event);
    },
    onRetry(ms) {
      position.retryMs = ms;
    },
    onError(error) {
      if (error.type === "max-buffer-size-exceeded") throw tooLarge(limits);
    },
  });
  for await (const chunk of response.body ?? []) parser.feed(decoder.decode(chunk, { stream: true }));
}

export function carriesMessage({ event }: EventSourceMessage): boolean {
  return event === undefined || event === "message";
}
