import { Failure } from "../diagnostics/failure.ts";
import { noticePage } from "../net/notice-page.ts";
import { isLoopbackUrl } from "./network.ts";

export interface RedirectListener {
  /** As it was given, but with the real port in place of 0. */
  redirectUri: string;
  /** The query of the redirect that carries `state`. It gives up after five minutes. */
  receive(state: string, signal: AbortSignal): Promise<URLSearchParams>;
  close(): Promise<void>;
}

const timeoutMs = 5 * 60_000;

/** Listens on loopback for an OAuth redirect. */
export function listenForRedirect(redirectUri: string): RedirectListener {
  const url = URL.parse(redirectUri);
  if (url?.protocol !== "http:" || !isLoopbackUrl(url)) {
    throw new Failure("invalid_argument", `uip cannot take a redirect to '${redirectUri}'.`, {
      instructions: "Use an http URL on this machine, such as http://localhost:8104/oidc/login.",
    });
  }
  const awaited = new Map<string | null, (query: URLSearchParams) => void>();
  const server = serveOn(url, (request) => {
    const { pathname, searchParams } = new URL(request.url);
    const deliver = pathname === url.pathname && awaited.get(searchParams.get("state"));
    // Any web page can send a browser here, so a stray request must not end the wait.
    if (!deliver) return noticePage(400, "This is not the sign-in that uip is waiting for.");
    awaited.delete(searchParams.get("state"));
    deliver(searchParams);
    const outcome = searchParams.has("code") ? "uip has your sign-in." : "The sign-in did not succeed.";
    return noticePage(200, `${outcome} You can close this tab and go back to the terminal.`);
  });
  return {
    // Identity servers compare this byte for byte, so it is not passed through URL.
    redirectUri: url.port === "0" ? redirectUri.replace(/:0(?=[/?]|$)/, `:${server.port}`) : redirectUri,
    receive: (state, signal) =>
      new Promise((resolve, reject) => {
        awaited.set(state, resolve);
        const stop = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
        const giveUp = (): void => reject(signal.aborted ? new Failure("cancelled", "Cancelled.") : timedOut());
        if (stop.aborted) giveUp();
        else stop.addEventListener("abort", giveUp);
      }),
    async close() {
      // A browser may hold a spare connection open for minutes: wait only briefly for the last page to be sent.
      await Promise.race([server.stop(), Bun.sleep(200)]);
      await server.stop(true);
    },
  };
}

function serveOn(url: URL, fetch: (request: Request) => Response): Bun.Server<undefined> {
  const hostname = url.hostname === "localhost" ? "127.0.0.1" : url.hostname.replace(/[[\]]/g, "");
  try {
    // Outside development Bun shares a port by default, and another sign-in could then be handed this one's code.
    return Bun.serve({ hostname, port: Number(url.port || 80), development: false, reusePort: false, fetch });
  } catch (cause) {
    throw new Failure("configuration_error", `Cannot listen on ${url.host} for the end of the sign-in.`, {
      instructions: "End the program that uses this port, perhaps another sign-in, or pass another --redirect-uri.",
      cause,
    });
  }
}

function timedOut(): Failure {
  return new Failure("timeout", "The sign-in was not finished within five minutes.", {
    instructions:
      "Run the command again. The browser must be on this machine, or have the redirect's port forwarded to it.",
  });
}
