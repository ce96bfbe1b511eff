/** Schemes that a browser handles itself. Any other belongs to an app, as `cursor:` does. */
const browserSchemes = /^(?:https?|wss?|ftp|javascript|vbscript|data|blob|file|filesystem|about|view-source):$/;

/** Only these three names, which stand for one another in a redirect URI or a resource. */
export function isLocalhost({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "127.0.0.1" || hostname === "[::1]";
}

/** Whether it leads to a program on the browser's own computer. */
export function isLocalRedirect(url: URL): boolean {
  return /^https?:$/.test(url.protocol) ? isLocalhost(url) : !browserSchemes.test(url.protocol);
}

/** A code may travel over TLS, or stay on the browser's computer. */
export function isSafeRedirect(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || url.username || url.password || /[#\s\p{Cc}]/u.test(uri)) return false;
  return url.protocol === "https:" || isLocalRedirect(url);
}

/** Exactly, except that a program on loopback takes any free port (RFC 8252), under any of loopback's names. */
export function matchesRedirect(registered: string, asked: string): boolean {
  if (registered === asked) return true;
  if (!isSafeRedirect(asked)) return false;
  const [a, b] = [new URL(registered), new URL(asked)];
  return (
    [a, b].every((url) => url.protocol === "http:" && isLocalhost(url)) &&
    a.pathname === b.pathname &&
    a.search === b.search
  );
}
