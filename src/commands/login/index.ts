import type { Flags, FlagValues } from "../../api/flags.ts";
import { defineCommand, defineGroup } from "../../cli/command.ts";

const args = {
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

export type LoginArgs = FlagValues<typeof args>;

const login = defineCommand({
  meta: {
    description: "Log in to the embedded hub, another hub or a UiPath tenant",
    details:
      "Choose one of --local, --token and --client-id. With --client-id and no secret, you sign in through a browser.\n\n" +
      "For a token or secret, env.NAME reads that variable and - reads stdin, which keeps it out of your shell's history.",
  },
  effect: "writes",
  code: "Login",
  args,
  examples: [
    "uip login --local",
    "uip login --authority https://hub.example.com --token env.HUB_TOKEN",
    "uip login --organization acme --tenant DefaultTenant --client-id my-app --client-secret env.APP_SECRET",
    "uip login --client-id my-app --profile cloud",
  ],
  blocks: (args) =>
    args["client-id"] !== undefined && (args["client-secret"] ?? args["client-assertion"]) === undefined,
  run: async (invocation) => (await import("./log-in.ts")).logIn(invocation),
});

const group = defineGroup({
  meta: login.meta,
  subCommands: {
    status: () => import("./status.ts"),
    refresh: () => import("./refresh.ts"),
    which: () => import("./which.ts"),
    tenant: () => import("./tenant/index.ts"),
    profiles: () => import("./profiles/index.ts"),
  },
});

export default { ...login, ...group };
