// What a legacy server is told of its client in `initialize`.

import { appsExtension, appsSettings, type ClientInfo, ownInfo } from "../call.ts";
import { detached, Json } from "../json.ts";
import { latestLegacyVersion, withoutTasks } from "../revisions.ts";

const relayable = Json.of({
  sampling: { context: {}, tools: {} },
  elicitation: { form: {}, url: {} },
  tasks: { list: {}, cancel: {}, requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
  extensions: { [appsExtension]: appsSettings },
});

/** Callers' own extensions are added only up to this length. */
const maxOfferLength = 16_384;

/**
 * The capabilities of a session that several clients use. It declares all that the gateway can relay, so that one child
 * suits whichever client comes next. Each request for input is checked against its caller.
 */
export class SharedOffer {
  capabilities: Json;
  #lastSeen?: string;

  constructor(private readonly spansUsers: boolean) {
    this.capabilities = spansUsers ? withoutTasks(relayable) : relayable;
  }

  /** Adds the client's new extensions, unless users share the session, and says if there were any. */
  widen({ capabilities: own }: ClientInfo): boolean {
    if (this.spansUsers || own.text === this.#lastSeen || own.text.length > maxOfferLength) return false;
    this.#lastSeen = detached(own.text);
    const declared = withoutTasks(new Json(this.#lastSeen));
    const before = this.capabilities;
    for (const group of ["extensions", "experimental"]) {
      const known = this.capabilities.get(group) ?? Json.empty;
      const added = [...(declared.get(group)?.members ?? [])].filter(([name]) => !known.members.has(name));
      const wider = this.capabilities.with({ [group]: known.with(Object.fromEntries(added)) });
      if (added.length > 0 && wider.text.length <= maxOfferLength) this.capabilities = wider;
    }
    return this.capabilities !== before;
  }
}

/** The client as one of 2025-06-18 would describe itself. */
export function plainClient({ capabilities, info = ownInfo }: ClientInfo): ClientInfo {
  const declared = ["roots", "sampling", "elicitation"].filter((name) => capabilities.get(name));
  return {
    capabilities: Json.of(Object.fromEntries(declared.map((name) => [name, {}]))),
    info: Json.of({ name: info.get("name"), version: info.get("version") }),
  };
}

/** The params of `initialize`, from the fullest to the least. Some older servers refuse what they do not know. */
export function offersOf(client: ClientInfo): Json[] {
  const { capabilities, info = ownInfo } = client;
  const { capabilities: plain, info: plainInfo } = plainClient(client);
  const core = plain.with({ elicitation: capabilities.get("elicitation") });
  const oldest = plain.with({ elicitation: undefined });
  const offers = [
    [latestLegacyVersion, capabilities, info],
    [latestLegacyVersion, core, info],
    [latestLegacyVersion, plain, plainInfo],
    ["2025-06-18", plain, plainInfo],
    ["2025-03-26", oldest, plainInfo],
    ["2024-11-05", oldest, plainInfo],
    ["2024-11-05", Json.empty, plainInfo],
  ].map(([protocolVersion, capabilities, clientInfo]) => Json.of({ protocolVersion, capabilities, clientInfo }));
  return offers.filter((offer, index) => offer.text !== offers[index - 1]?.text);
}
