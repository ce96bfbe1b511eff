import type { Failure } from "../../diagnostics/failure.ts";
import type { Intake } from "../intake.ts";
import type { Limits } from "../message.ts";

/** Carries the text of messages to one server and back. */
export interface Transport {
  /** Whether requests travel with the modern routing headers. */
  readonly takesHeaders?: boolean;
  /** Whatever goes wrong with the request is reported to `Receiver.fail`. */
  request(id: number, text: string, headers?: Record<string, string>): void;
  /** Sends a notification or a response. */
  send(text: string): Promise<void>;
  /** Gives up on a request. `notice` is the notification that says so, for transports that need one. */
  cancel(id: number, notice: string): void;
  /** Called with the negotiated version once a legacy session is initialized. */
  useVersion?(version: string): void;
  /** Opens the stream for messages that belong to no request. */
  listen?(): Promise<void>;
  close(): Promise<void>;
}

export interface Receiver {
  readonly limits: Limits;
  readonly intake?: Intake;
  /** `during` is the request on whose own stream the text came. Await the result before passing on more. */
  receive(text: string, during?: number): Promise<void> | undefined;
  /** A message over the size limit. Only its start and end are given. */
  oversized(ends: string): void;
  isWaitingFor(id: number): boolean;
  fail(id: number, failure: Failure): void;
  /** The server has forgotten this session. Requests under way may still be answered. */
  sessionExpired(): void;
  /** Nothing more can be sent or will arrive. */
  lost(failure: Failure): void;
}

export type Dial = (receiver: Receiver) => Promise<Transport>;
