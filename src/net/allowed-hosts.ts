const pattern = /^(\*\.)?([^\s/:@?#*,\\]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/** The canonical form of `host`, `host:port` or `*.domain`, or undefined if the text is none of them. */
export function parseAllowedHost(text: string): string | undefined {
  const [, wildcard = "", name, port] = pattern.exec(text.trim()) ?? [];
  const url = name ? URL.parse(`http://${name}:${port ?? ""}`) : null;
  return url ? `${wildcard}${url.hostname}${port ? `:${Number(port)}` : ""}` : undefined;
}

/** An entry with no port allows every port. */
export function isAllowed({ hostname, port, protocol }: URL, allowed: string[]): boolean {
  const spellings = [hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  return allowed.some((entry) =>
    spellings.some((host) => (entry.startsWith("*.") ? host.endsWith(entry.slice(1)) : host === entry)),
  );
}
