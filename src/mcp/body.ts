import { chunksOf, WholeResponse } from "../net/capped.ts";
import { Arrival, type Intake } from "./intake.ts";
import { longBytes, takeText } from "./long-text.ts";
import { type Limits, tooLarge } from "./message.ts";

/** The text of an HTTP body. Throws a Failure as soon as it is known to be past the limit. */
export async function readBody(source: Request | Response, limits: Limits, intake?: Intake): Promise<string> {
  if (Number(source.headers.get("content-length")) > limits.messageBytes) throw tooLarge(limits);
  if (source instanceof WholeResponse && source.arrived.length <= Math.min(limits.messageBytes, longBytes)) {
    return takeText([source.arrived]);
  }
  using arrival = new Arrival(intake);
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunksOf(source)) {
    length += chunk.length;
    if (length > limits.messageBytes) throw tooLarge(limits);
    chunks.push(chunk);
    await arrival.grew(chunk.length);
  }
  return await takeText(chunks);
}
