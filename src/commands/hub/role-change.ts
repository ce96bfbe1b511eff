import type { Flags, FlagValues } from "../../api/flags.ts";
import type { groupRoutes } from "../../api/routes/groups.ts";
import { folderRoles, type userRoutes } from "../../api/routes/users.ts";
import type { Invocation, Outcome } from "../../cli/command.ts";
import { connect } from "../scope/connect.ts";
import { connectToFolder, folderFlags } from "../scope/folder.ts";

export const roleFlags = {
  role: {
    type: "enum",
    required: true,
    options: [...folderRoles, "admin"],
    description:
      "reader calls the folder's read-only tools; user calls all; editor also changes it; admin manages the whole hub",
  },
  ...folderFlags,
} as const satisfies Flags;

export async function changeRole(
  route: (typeof userRoutes | typeof groupRoutes)["grant" | "revoke"],
  invocation: Invocation<FlagValues<typeof roleFlags> & { name: string }>,
): Promise<Outcome> {
  const { name, role } = invocation.args;
  const { client, folderKey } =
    role === "admin" ? { client: await connect(invocation), folderKey: undefined } : await connectToFolder(invocation);
  return {
    data: await client.send(route, { folderKey, params: { name, role } }),
    instructions:
      route.method === "PUT" && role === "admin" ? `${name} now holds the whole hub, not only one folder.` : undefined,
  };
}
