import { defineCommand } from "../../../cli/command.ts";
import { requireYes } from "../../../cli/confirm.ts";
import { logOut } from "../../../client/log-out.ts";
import { listProfiles } from "../../../client/logins.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";

const seeProfiles = "'uip login profiles list' shows the profiles.";

export default defineCommand({
  meta: { description: "Remove a saved login, or all of them" },
  effect: "writes",
  code: "ProfileDelete",
  args: {
    name: { type: "positional", description: "The profile" },
    all: { type: "boolean", description: "Remove every saved login" },
    yes: { type: "boolean", alias: "y", description: "Confirm the removal" },
  },
  examples: ["uip login profiles delete staging --yes"],
  async run({ args: { name, all = false, yes }, log, signal }) {
    if (all === (name !== undefined)) {
      throw new Failure("invalid_argument", "Give either the name of a profile or --all.", {
        reason: all ? "ConflictingInput" : "MissingInput",
        instructions: seeProfiles,
      });
    }
    const saved = listProfiles();
    if (name !== undefined && !saved.includes(name)) {
      throw new Failure("not_found", `There is no profile '${name}'.${didYouMean(name, saved)}`, {
        instructions: seeProfiles,
      });
    }
    requireYes({ yes }, `removes ${all ? "every saved login" : `the login '${name}'`}`);
    const profiles = name === undefined ? saved : [name];
    for (const profile of profiles) await logOut({ profile, log, signal });
    return { data: { Deleted: profiles } };
  },
});
