import { defineCommand } from "../../cli/command.ts";
import { missingInput } from "../../cli/input.ts";
import { databaseUrlFlag, databaseUrlIn } from "./database-url.ts";

const pinnedNote =
  " The programs under 'pinned' name this machine's paths. A replica that lacks one looks for the command on the PATH that was saved with it, then on its own; a cwd must exist on every replica.";

export default defineCommand({
  meta: {
    description: "Copy the embedded hub into an empty PostgreSQL database",
    details:
      "Everything is copied, tokens and the call log included, and secrets are encrypted again with UIP_HUB_KEY. The hub must not be serving, and is left as it is.",
  },
  effect: "writes",
  code: "HubCopy",
  args: { "database-url": databaseUrlFlag },
  examples: ["uip hub copy --database-url env.DATABASE_URL"],
  async run({ args, log, progress }) {
    const databaseUrl = await databaseUrlIn(args["database-url"]);
    if (!databaseUrl)
      throw missingInput("Say which database to copy into.", "Give --database-url, or set UIP_HUB_DATABASE_URL.");
    const { copyHub } = await import("../../hub/store/copy.ts");
    progress("Copying the hub");
    const data = await copyHub(databaseUrl, log);
    const next = "Serve it with 'uip hub serve --database-url <url>' and the same UIP_HUB_KEY.";
    return { data, verbatim: ["rows"], instructions: next + (data.pinned.length > 0 ? pinnedNote : "") };
  },
});
