import { isFromNpm, labelOf, type PackageReference, runtimeFlag } from "../../../api/package.ts";
import { packageRoutes } from "../../../api/routes/packages.ts";
import { defineCommand } from "../../../cli/command.ts";
import { conflictingInput, missingInput } from "../../../cli/input.ts";
import { requireHub } from "../../../client/client.ts";
import { uipFor } from "../../../client/logins.ts";
import type { Source } from "../../../client/packages/deliver.ts";
import { readServer } from "../../../client/servers/read.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { binFlag, installTimeout, setFlag, sha256Flag, valuesFromFlags } from "./package-input.ts";

export default defineCommand({
  meta: {
    description: "Move a server to another version of its package",
    details:
      "The new version is tried beside the old one, which goes on serving if that fails. The result lists the tools " +
      "that differ. Data that the server wrote in its package directory is kept. With only --set or --runtime, the " +
      "version does not change.",
  },
  effect: "runs",
  code: "AgentHubMcpUpgrade",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    to: { type: "string", valueHint: "version", description: "A version or tag on npm (default: latest)" },
    file: { type: "string", description: "An .mcpb bundle of the new version" },
    rollback: { type: "boolean", description: "Return to the previous version" },
    ...sha256Flag,
    ...setFlag,
    ...binFlag,
    ...runtimeFlag,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp upgrade memory --folder-path Shared",
    "uip agenthub mcp upgrade memory --file memory.mcpb --folder-path Shared",
    "uip agenthub mcp upgrade memory --rollback --folder-path Shared",
  ],
  async run(invocation) {
    const { args, profile, progress } = invocation;
    const [one, other] = (["to", "file", "rollback"] as const).filter((flag) => args[flag]);
    if (other) throw conflictingInput(`--${one}`, `--${other}`);
    if (args.sha256 && !args.file) throw missingInput("--sha256 needs --file.", "Add --file, or leave --sha256 out.");
    const userConfig = args.set?.length ? await valuesFromFlags(args.set) : undefined;
    const folder = await connectToFolder(invocation);
    const { client, folderKey } = folder;
    requireHub(client, "This command");
    const { slug, package: current, command: program } = await readServer(folder, args.slug);
    if (!current) {
      throw new Failure("invalid_argument", `'${slug}' does not run a package, or you may not see its settings.`, {
        instructions: "An admin can upgrade a server that 'uip agenthub mcp add' installed.",
      });
    }

    const needsPackage = one ? !args.rollback : !userConfig && !args.runtime;
    const { deliver } = await import("../../../client/packages/deliver.ts");
    await using delivered = needsPackage
      ? await deliver(client, sourceOf(current, args), { program: args.bin ?? program }, invocation)
      : undefined;
    const to = args.rollback ? "previous" : (delivered?.package ?? current).integrity;
    progress("Trying it beside the old one");
    const input = { folderKey, params: { slug }, body: { to, program: args.bin, userConfig, runtime: args.runtime } };
    const upgrade = await client.send(packageRoutes.upgrade, input, installTimeout);
    const back = uipFor(profile, `agenthub mcp upgrade ${slug} --rollback --folder-key ${folderKey}`);
    const hasMoved = upgrade.to.integrity !== upgrade.from.integrity;
    return {
      data: { ...upgrade.server, from: upgrade.from, tools: upgrade.tools },
      verbatim: ["stored", "live"],
      instructions: hasMoved
        ? `It now runs ${labelOf(upgrade.to)}. To return to ${upgrade.from.version}, run '${back}'.`
        : `It still runs ${labelOf(upgrade.to)}.`,
    };
  },
});

function sourceOf(
  current: PackageReference,
  { to, file, sha256 }: { to?: string; file?: string; sha256?: string },
): Source {
  if (file) return { file, sha256 };
  // Never look a bundle up on npm: anyone may have published a package of that name.
  if (!isFromNpm(current)) throw missingInput(`${labelOf(current)} came as a bundle.`, "Give the new one with --file.");
  return { spec: `${current.name}@${to ?? "latest"}` };
}
