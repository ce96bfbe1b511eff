import type { Flags, FlagValues } from "../../api/flags.ts";

export const loginFlags = {
  local: { type: "boolean", description: "Use the hub built into uip, creating it on first use" },
  authority: {
    type: "string",
    valueHint: "url",
    description: "The hub or UiPath server (default: https://cloud.uipath.com)",
  },
  organization: { type: "string", valueHint: "name", description: "The UiPath organization" },
  tenant: { type: "string", alias: "t", valueHint: "name", description: "The UiPath tenant" },
  token: { type: "string", valueHint: "env.NAME", description: "A hub's token, or a UiPath personal access token" },
  "client-id": { type: "string", valueHint: "id", description: "Your UiPath external application" },
  "client-secret": { type: "string", valueHint: "env.NAME", description: "The application's secret" },
  "client-assertion": { type: "string", valueHint: "env.NAME", description: "An OIDC token, in place of the secret" },
  scope: {
    type: "string",
    alias: "s",
    valueHint: "scopes",
    description: "The scopes to ask for, separated by spaces (default: OR.Default)",
  },
  browser: { type: "boolean", negatable: true, description: "Open the sign-in page; --no-browser only prints its URL" },
  "redirect-uri": {
    type: "string",
    valueHint: "url",
    description: "The application's redirect URL (default: http://localhost:8104/oidc/login)",
  },
} as const satisfies Flags;

export type LoginArgs = FlagValues<typeof loginFlags>;

/** With only an address, a login goes through a hub's single sign-on. */
export function usesSso(args: LoginArgs): boolean {
  const ways = [
    args.local || undefined,
    args.token,
    args["client-id"],
    args["client-secret"],
    args["client-assertion"],
  ];
  return args.authority !== undefined && ways.every((way) => way === undefined);
}
