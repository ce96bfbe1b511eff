import { messageOf } from "../../diagnostics/failure.ts";
import type { Hub, Service } from "../hub.ts";

const tickMs = 2000;

/** Runs the checks in recheck.ts while the hub serves. Without single sign-on it loads and reads nothing. */
export class RecheckTimer implements Service {
  readonly #timer = setInterval(() => this.tick(), tickMs).unref();
  readonly #closing = new AbortController();
  #round?: Promise<void>;

  constructor(private readonly hub: Hub) {}

  tick(): void {
    this.#round ??= this.#run()
      .catch((error) => this.hub.log.debug(`Could not look for people to confirm: ${messageOf(error)}`))
      .finally(() => {
        this.#round = undefined;
      });
  }

  /** Waits for the checks under way: a refresh token that has just been replaced would otherwise be lost. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#closing.abort();
    await this.#round;
  }

  async #run(): Promise<void> {
    const { store } = this.hub;
    const isOn = await store.cached(
      "has sso",
      async () => (await store.db.selectFrom("sso").select("id").execute()).length > 0,
    );
    if (isOn) await (await import("./recheck.ts")).recheckPeople(this.hub, this.#closing.signal);
  }
}
