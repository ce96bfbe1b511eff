import { Failure, messageOf } from "../diagnostics/failure.ts";
import type { Log } from "../diagnostics/log.ts";
import { type AccessToken, changeLogin, type RemoteLogin, sameOrganization, uipFor } from "./logins.ts";

const minute = 60_000;

/** Keeps the access token of a saved login fresh, for as long as a command runs. */
export class TokenRenewer {
  #login: RemoteLogin;
  #renewing: Promise<void> | undefined;
  /** After an early renewal fails, the next waits until this time, unless the token expires first. */
  #pausedUntil = 0;
  #marginMs = 10 * minute;

  constructor(
    login: RemoteLogin,
    private readonly context: { profile: string; log: Log },
  ) {
    this.#login = login;
  }

  get login(): RemoteLogin {
    return this.#login;
  }

  /** A token with time left on it. */
  async current(): Promise<string> {
    if (remainingMs(this.#login.token) <= 0) await this.#renew();
    else if (this.#isDue()) await this.#renew().catch((error) => this.#pause(error));
    return this.#login.token.value;
  }

  /** Renews now if at most `minutes` remain. A token that cannot be renewed fails only once it has expired. */
  async ensureValidFor(minutes: number): Promise<void> {
    const { token, renewal } = this.#login;
    this.#marginMs = Math.min(this.#marginMs, minutes * minute);
    if (remainingMs(token) <= (renewal ? minutes * minute : 0)) await this.#renew();
  }

  /** Another token in place of one that was refused, if there is a way to get one. */
  async replace(refused: string): Promise<string | undefined> {
    if (this.#login.renewal && this.#login.token.value === refused) await this.#renew();
    return this.#login.token.value === refused ? undefined : this.#login.token.value;
  }

  /** Call before exiting: an abandoned renewal would lose the new refresh token. */
  async waitForRenewal(): Promise<void> {
    await this.#renewing?.catch(() => {});
  }

  #renew(): Promise<void> {
    this.#renewing ??= this.#renewUnderLock().finally(() => {
      this.#renewing = undefined;
    });
    return this.#renewing;
  }

  #isDue(): boolean {
    const { token, renewal } = this.#login;
    // Capped at half the token's life, or a short-lived one would be renewed for every request.
    const marginMs = Math.min(this.#marginMs, ((token.expiresAt ?? 0) - (token.issuedAt ?? 0)) / 2);
    return renewal !== undefined && remainingMs(token) < marginMs && Date.now() > this.#pausedUntil;
  }

  #pause(error: unknown): void {
    if (Date.now() > this.#pausedUntil)
      this.context.log.warn(`The login expires soon, and could not be renewed: ${messageOf(error)}`);
    this.#pausedUntil = Date.now() + minute;
  }

  /** Using a refresh token twice revokes the grant, so one process renews and the others read what it saved. */
  async #renewUnderLock(): Promise<void> {
    const { profile, log } = this.context;
    const seen = this.#login;
    const logInAgain = { instructions: `Log in again with '${uipFor(profile, "login")}'.` };
    const { token, renewal } = await changeLogin(profile, async (saved) => {
      if (saved.method === "local" || !sameOrganization(saved, seen)) {
        throw new Failure("unauthenticated", "The login was replaced while this command ran.", {
          instructions: "Run the command again.",
        });
      }
      if (saved.token.value !== seen.token.value && remainingMs(saved.token) > 0) return saved;
      if (!saved.renewal) throw new Failure("unauthenticated", "The login has expired.", logInAgain);
      const { requestToken } = await import("./identity.ts");
      // Not cancellable: a request abandoned halfway could use up the refresh token and lose the new one.
      const context = { log, signal: new AbortController().signal };
      const { token, refreshToken } = await requestToken(saved.origin, saved.renewal, context).catch((error) => {
        if (!(error instanceof Failure) || error.code !== "unauthenticated") throw error;
        throw new Failure(error.code, `The login cannot be renewed. ${error.message}`, {
          ...error.details,
          ...logInAgain,
        });
      });
      const rotates = refreshToken && saved.renewal.refresh_token;
      return { ...saved, token, renewal: rotates ? { ...saved.renewal, refresh_token: refreshToken } : saved.renewal };
    });
    this.#login = { ...seen, token, renewal };
  }
}

function remainingMs({ expiresAt = Number.POSITIVE_INFINITY }: AccessToken): number {
  return expiresAt - Date.now();
}
