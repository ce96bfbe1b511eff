import type { Failure } from "../../diagnostics/failure.ts";

/** The way back to a caller for one request, or for a standing stream. */
export interface ResponseChannel {
  /** Sends a message ahead of the reply. False if the caller cannot be given it. */
  send(text: string): boolean;
  /** Ends it, with the reply unless the request was cancelled. `status` is for HTTP. */
  finish(text?: string, status?: number): void;
  /** Called when the caller goes away or, with a reason, when it is sent away. */
  onInterrupt?: (reason?: Failure) => void;
}

/** Gives each request of a batch an outlet, and sends their replies together. */
export function splitChannel(channel: ResponseChannel, count: number): ResponseChannel[] {
  const replies: string[] = [];
  let open = count;
  const parts = Array.from(
    { length: count },
    (): ResponseChannel => ({
      send: (text) => channel.send(text),
      finish(text) {
        if (text) replies.push(text);
        if (--open === 0) channel.finish(replies.length > 0 ? `[${replies.join(",")}]` : undefined);
      },
    }),
  );
  channel.onInterrupt = (reason) => {
    for (const part of parts) part.onInterrupt?.(reason);
  };
  return parts;
}
