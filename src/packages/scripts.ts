/** What to tell someone whose server failed, if packages of it have install scripts, which are never run. */
export function withoutScripts(packages: string[] = []): string | undefined {
  if (packages.length === 0) return undefined;
  return (
    `The install script of ${packages.slice(0, 5).join(", ")} was not run, and it may need that. ` +
    "Install it with npm where there is Node, then bundle that with 'mcpb pack', or register it with 'uip agenthub mcp create command'."
  );
}
