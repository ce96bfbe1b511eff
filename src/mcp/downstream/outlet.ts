import type { Failure } from "../../system/failure.ts";

/** The way back to a caller for one request, or for a standing stream. */
export interface Outlet {
  /** Sends a message ahead of the reply. False if the caller cannot be given it. */
  send(text: string): boolean;
  /** Ends it, with the reply unless the request was cancelled. `status` is for HTTP. */
  finish(text?: string, status?: number): void;
  /** Called when the caller goes away or, with a reason, when it is sent away. */
  onInterrupt?: (reason?: Failure) => void;
}

/** Gives each request of a batch an outlet, and sends their replies together. */
export function splitOutlet(outlet: Outlet, count: number): Outlet[] {
  const replies: string[] = [];
  let open = count;
  const parts = Array.from(
    { length: count },
    (): Outlet => ({
      send: (text) => outlet.send(text),
      finish(text) {
        if (text) replies.push(text);
        if (--open === 0) outlet.finish(replies.length > 0 ? `[${replies.join(",")}]` : undefined);
      },
    }),
  );
  outlet.onInterrupt = (reason) => {
    for (const part of parts) part.onInterrupt?.(reason);
  };
  return parts;
}
