import type { Action, FailureDetails } from "../diagnostics/failure.ts";
import { connectionTargets } from "./routes/connections.ts";

type Words = Pick<FailureDetails, "instructions" | "nextCommand">;

/** `fill-in` is worded by the code that throws it, which alone knows the flags. */
type WordedAction = Exclude<Action, { kind: "fill-in" }>;

/** A failure's details: the `action` that fixes it, and instructions for the command line and MCP clients. */
export function remedy(action: WordedAction): FailureDetails {
  return { action, ...inWords(action) };
}

function inWords(action: WordedAction): Words {
  switch (action.kind) {
    case "sign-in": {
      const nextCommand = `uip is connections sign-in ${action.connectionId}`;
      return { instructions: `${action.isPersonal ? "Run" : "An editor can run"}: ${nextCommand}`, nextCommand };
    }
    case "replace-connection": {
      const { target, isPersonal } = action;
      const { connectorKey, flag, userConnections } = connectionTargets[target.kind];
      const where = `--${flag} ${target.slug} --folder-key ${target.folderKey}`;
      const nextCommand = `uip is connections create ${connectorKey} ${where}${isPersonal ? " --personal" : ""}`;
      const instructions = isPersonal
        ? `Sign in with '${nextCommand}', or go back to the default with 'uip agenthub ${userConnections} delete ${where} --me --yes'.`
        : `An editor can run: ${nextCommand}`;
      return { instructions, nextCommand };
    }
    case "give-credentials": {
      const command = `uip is connections create --mcp ${action.slug} --folder-key ${action.folderKey}`;
      return { instructions: `If it uses OAuth, sign in with '${command}'; else check its headers.` };
    }
    case "detach-connection":
      return { instructions: "First update each with --clear-connection, or with another --connection-id." };
    case "review-tools":
      return {
        instructions: `An editor can see how with 'uip agenthub mcp diff ${action.slug}', which also gives the command that accepts it.`,
      };
    case "add-asset":
      return { instructions: `Create it: uip or assets create '${action.name}' - --folder-key ${action.folderKey}` };
    case "grant-role": {
      const { user, role, folderKey } = action;
      return {
        instructions: `Ask an admin to run: uip hub user grant '${user}' --role ${role} --folder-key ${folderKey}`,
      };
    }
  }
}
