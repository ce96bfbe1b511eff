import type { Flags, FlagValues } from "../../../api/flags.ts";
import { folderRoles, userRoutes } from "../../../api/routes/users.ts";
import type { Invocation, Outcome } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

export const roleFlags = {
  name: { type: "positional", required: true, description: "The user" },
  role: {
    type: "enum",
    required: true,
    options: [...folderRoles, "admin"],
    description: "user lists and calls in the folder; editor also changes it; admin holds the whole hub",
  },
  ...folderFlags,
} as const satisfies Flags;

export async function changeRole(
  verb: "grant" | "revoke",
  invocation: Invocation<FlagValues<typeof roleFlags>>,
): Promise<Outcome> {
  const { name, role } = invocation.args;
  const { client, folderKey } =
    role === "admin" ? { client: await connect(invocation), folderKey: undefined } : await connectToFolder(invocation);
  return {
    data: await client.send(userRoutes[verb], { folderKey, params: { name, role } }),
    instructions:
      verb === "grant" && role === "admin" ? `${name} now holds the whole hub, not only one folder.` : undefined,
  };
}
