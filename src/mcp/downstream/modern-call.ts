import { type Call, type Client, canAnswer, cannotAnswer, type InputRequest, type ServerDescription } from "../call.ts";
import { Cancellation } from "../cancellation.ts";
import { subjectOf } from "../headers.ts";
import { Json } from "../json.ts";
import { codeOf, errorCodes, errorReply, notificationText, type Reply, type RequestMessage } from "../message.ts";
import { interactiveMethods } from "../revisions.ts";
import { type ResponseChannel, replyText } from "./response-channel.ts";
import type { Backend, Send, ServerAccess } from "./server-access.ts";
import { forModernCaller, wantsLog } from "./translate.ts";

/** One request of a modern caller, with the `_meta` keys of its revision taken out. */
export interface Round extends RequestMessage {
  client: Client;
  channel: ResponseChannel;
}

const statuses = new Map<number | undefined, number>([
  [errorCodes.methodNotFound, 404],
  [errorCodes.headerMismatch, 400],
  [errorCodes.missingCapability, 400],
  [errorCodes.unsupportedVersion, 400],
]);

export function answer({ id, method, channel }: Round, reply: Reply, server?: ServerDescription): void {
  channel.finish(replyText(channel, id, forModernCaller(method, reply, server)), statuses.get(codeOf(reply)));
}

/**
 * A modern caller's call. If a legacy server sends an elicitation, sampling or roots request, the caller gets
 * `input_required`, and the call is held until the caller repeats it with the response.
 */
export class ModernCall {
  readonly cancellation = new Cancellation();
  #inputRequests?: Map<string, { inputRequest: InputRequest; resolve(reply: Reply): void }>;
  #inputRequestCount = 0;
  /** Undefined while the call is held. */
  #round?: Round;
  #reply?: Reply;
  #server?: ServerDescription;

  constructor(
    private readonly first: Round,
    readonly access: ServerAccess,
    /** Holds the call, and returns the `requestState` that resumes it. */
    private readonly hold: (call: ModernCall) => string,
  ) {
    this.#attach(first);
  }

  /** `ownReply` answers in the server's place, where the request is not for the server to see. */
  async run(
    ownReply: (call: Call, backend: Backend, server: ServerDescription) => Promise<Reply | undefined>,
  ): Promise<void> {
    const { id, method, params, client, channel } = this.first;
    const letGo = channel.outlast?.();
    const call: Call = {
      id,
      method,
      params,
      client,
      cancellation: this.cancellation,
      notify: (name, body) => this.#relay(name, body),
      ask: (inputRequest) => this.#ask(inputRequest),
    };
    const send: Send = async (passed, backend) => {
      this.#server = await backend.describe();
      const own = await ownReply(passed, backend, this.#server);
      this.cancellation.throwIfCancelled();
      return own ?? backend.call(passed);
    };
    this.#reply = await this.access.call(call, send).catch((error) => this.access.explain(error));
    this.#respond();
    letGo?.();
  }

  isRepeatedBy({ method, params }: Round, access: ServerAccess): boolean {
    const isSame = method === this.first.method && subjectOf(method, params) === subjectOf(method, this.first.params);
    return isSame && access.owner === this.access.owner;
  }

  resume(round: Round): void {
    this.#attach(round);
    for (const [key, result] of round.params.get("inputResponses")?.members ?? []) {
      if (!result.isObject) continue;
      this.#inputRequests?.get(key)?.resolve({ result });
      this.#inputRequests?.delete(key);
    }
    this.#respond();
  }

  #attach(round: Round): void {
    this.#round = round;
    round.channel.onInterrupt = (reason) => {
      if (!reason) {
        this.#round = undefined;
        round.channel.finish();
      }
      this.cancellation.cancel(reason);
    };
  }

  #respond(): void {
    const round = this.#round;
    if (!round || !(this.#reply || this.#inputRequests?.size)) return;
    this.#round = undefined;
    answer(round, this.#reply ?? this.#inputRequired(), this.#server);
  }

  #inputRequired(): Reply {
    const requests = [...(this.#inputRequests ?? [])].map(([key, { inputRequest }]) => [
      key,
      { method: inputRequest.method, params: inputRequest.params },
    ]);
    const inputRequests = Object.fromEntries(requests);
    return { result: Json.of({ resultType: "input_required", inputRequests, requestState: this.hold(this) }) };
  }

  #relay(method: string, params: Json): void {
    if (!this.#round) return;
    const { client, channel } = this.#round;
    if (method === "notifications/message" && !(client.logLevel && wantsLog(client, params))) return;
    if (method !== "notifications/progress") return void channel.send(notificationText(method, params));
    // Each repetition of the call brings its own token.
    const progressToken = this.#round.params.get("_meta")?.get("progressToken");
    if (progressToken) channel.send(notificationText(method, params.with({ progressToken })));
  }

  async #ask(inputRequest: InputRequest): Promise<Reply> {
    if (!interactiveMethods.has(this.first.method) || !canAnswer(this.first.client, inputRequest)) {
      return cannotAnswer(inputRequest);
    }
    const key = `input-${++this.#inputRequestCount}`;
    const { promise, resolve } = Promise.withResolvers<Reply>();
    this.#inputRequests = (this.#inputRequests ?? new Map()).set(key, { inputRequest, resolve });
    inputRequest.signal.addEventListener("abort", () => {
      this.#inputRequests?.delete(key);
      resolve(errorReply(errorCodes.internalError, "The call ended before the client answered."));
    });
    // Input requests that arrive together go out in one result.
    queueMicrotask(() => this.#respond());
    return promise;
  }
}
