import { defineCommand } from "../../../cli/command.ts";
import { listProfiles, readLogin } from "../../../client/logins.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { describeLogin } from "../describe.ts";

export default defineCommand({
  meta: { description: "List the saved logins" },
  effect: "reads",
  code: "ProfileList",
  args: { "all-fields": { type: "boolean", description: "Show all that 'uip login status' does" } },
  examples: ["uip login profiles list"],
  async run({ args }) {
    const rows = listProfiles().map(describeProfile);
    if (args["all-fields"]) return { data: rows };
    return {
      data: rows.map(({ Profile, Status, Target, BaseUrl, Organization, Tenant }) => ({
        Profile,
        Status,
        Target,
        BaseUrl,
        Organization,
        Tenant,
      })),
    };
  },
});

function describeProfile(profile: string): Record<string, string | undefined> {
  try {
    const login = readLogin(profile);
    return login ? describeLogin(login, profile) : { Status: "Not logged in", Profile: profile };
  } catch (error) {
    if (error instanceof Failure) return { Status: "Damaged", Profile: profile };
    throw error;
  }
}
