import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { validate } from "../../../api/schema.ts";
import { newToolset, type Toolset } from "../../../api/toolset.ts";
import { defineCommand } from "../../../cli/command.ts";
import { missingInput } from "../../../cli/input.ts";
import { requireHub } from "../../../client/client.ts";
import { uipFor } from "../../../client/logins.ts";
import { prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { changeIn, emptyServersNote, toolsetArgument, toolsetFlags } from "./toolset.ts";

export default defineCommand({
  meta: {
    description: "Create a toolset",
    details: "In a glob, * stands for any text. Globs also choose servers and tools that come later.",
  },
  effect: "writes",
  code: "AgentHubToolsetCreate",
  args: { ...toolsetArgument, ...toolsetFlags, ...dryRunFlag, ...folderFlags },
  examples: [
    "uip agenthub toolset create coding --include 'github/*' --include 'files/read_*' --exclude '*/delete_*' --folder-path Shared",
  ],
  async run(invocation) {
    const { args, profile } = invocation;
    // An unset variable in a script would otherwise serve every tool.
    if (args.include?.includes("")) throw missingInput("An --include is empty.", "Give it a glob, or leave it out.");
    const body = validate(newToolset, { slug: args.slug, ...changeIn(args) });
    const { client, folderKey } = await connectToFolder(invocation);
    requireHub(client, "A toolset");
    const outcome = await sendOrPreview(
      invocation,
      prepareWrite(client, toolsetRoutes.create, { folderKey, body }, body),
    );
    if (args["dry-run"]) return outcome;
    const install = uipFor(profile, `agenthub mcp install ${body.slug} --client <client> --folder-key ${folderKey}`);
    const steps = [emptyServersNote(outcome.data as Toolset), `Add it to a client with '${install}'.`];
    return { ...outcome, instructions: steps.filter(Boolean).join(" ") };
  },
});
