/** Where a command was typed. A relative path or a bare program name in its request means something there. */
export interface Shell {
  path: string;
  cwd: string;
}

export const shellHeader = "x-uip-shell";

export function describeShell(): string {
  return encodeURIComponent(JSON.stringify({ path: process.env.PATH ?? "", cwd: process.cwd() } satisfies Shell));
}

export function shellOf(request: Request): Shell | undefined {
  const described = request.headers.get(shellHeader);
  return described ? JSON.parse(decodeURIComponent(described)) : undefined;
}
