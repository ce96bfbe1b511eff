import { defineCommand, defineGroup } from "../../cli/command.ts";
import { loginFlags, usesSso } from "./flags.ts";

const login = defineCommand({
  meta: {
    description: "Log in to the embedded hub, another hub or a UiPath tenant",
    details:
      "Choose one of --local, --token and --client-id. You sign in through a browser if you give --client-id with " +
      "no secret, or only --authority for a hub that has single sign-on.\n\n" +
      "For a token or secret, env.NAME reads that variable and - reads stdin, which keeps it out of your shell's history.",
  },
  effect: "writes",
  code: "Login",
  args: loginFlags,
  examples: [
    "uip login --local",
    "uip login --authority https://hub.example.com",
    "uip login --authority https://hub.example.com --token env.HUB_TOKEN",
    "uip login --organization acme --tenant DefaultTenant --client-id my-app --client-secret env.APP_SECRET",
    "uip login --client-id my-app --profile cloud",
  ],
  blocks: (args) =>
    usesSso(args) ||
    (args["client-id"] !== undefined && (args["client-secret"] ?? args["client-assertion"]) === undefined),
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
