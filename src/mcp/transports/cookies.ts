import type { CookieJar } from "tough-cookie";
import type { Fetch } from "../../net/fetch.ts";

/** What browsers allow one site. */
const maxCookies = 50;
const maxCookieLength = 4096;

/** The cookies of one upstream session, by which a balancer keeps it on one machine. Only its own origin has any. */
export class SessionCookies {
  readonly #origin: string;
  readonly #kept = new Set<string>();
  #jar?: CookieJar;

  #isFrozen = false;

  constructor(
    url: string,
    private readonly send: Fetch,
  ) {
    this.#origin = new URL(url).origin;
  }

  readonly fetch: Fetch = async (url, options) => {
    const cookie = this.#headerFor(url);
    const headers = cookie && new Headers([...new Headers(options?.headers), ["cookie", cookie]]);
    const response = await this.send(url, headers ? { ...options, headers } : options);
    if (response.headers.has("set-cookie") && !this.#isFrozen) await this.#keep(response, response.url || String(url));
    return response;
  };

  /** Takes no more cookies, and lets none expire. One that a user's call sets must not go with another user's. */
  freeze(): void {
    this.#isFrozen = true;
  }

  #headerFor(url: string | URL): string | undefined {
    if (!this.#jar || new URL(url).origin !== this.#origin) return undefined;
    return this.#jar.getCookieStringSync(String(url), { expire: !this.#isFrozen });
  }

  async #keep({ headers }: Response, url: string): Promise<void> {
    // A redirect may have led elsewhere.
    if (new URL(url).origin !== this.#origin) return;
    const { Cookie, CookieJar } = await import("tough-cookie");
    this.#jar ??= new CookieJar();
    for (const line of headers.getSetCookie()) {
      const cookie = line.length <= maxCookieLength && Cookie.parse(line);
      if (!cookie) continue;
      const id = `${cookie.key} ${cookie.domain} ${cookie.path}`;
      if (this.#kept.size < maxCookies) this.#kept.add(id);
      if (!this.#kept.has(id)) continue;
      // The jar would count Max-Age from the cookie's last use.
      if (typeof cookie.maxAge === "number") {
        cookie.expires = new Date(Date.now() + Math.min(cookie.maxAge, 2 ** 31) * 1000);
        cookie.maxAge = null;
      }
      this.#jar.setCookieSync(cookie, url, { ignoreError: true });
    }
  }
}
