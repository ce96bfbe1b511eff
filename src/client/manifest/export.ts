import type { Payload } from "../../api/server-types/server-type.ts";
import type { ManifestContext } from "./section.ts";
import { sections } from "./sections.ts";

export async function exportFolder(context: ManifestContext): Promise<Record<string, Payload[]>> {
  const manifest: Record<string, Payload[]> = {};
  for (const section of sections) {
    const rows = await section.list(context);
    if (!rows) continue;
    const entries: Payload[] = [];
    // Sorted, so that two exports of the same folder are the same file.
    for (const row of rows.toSorted((a, b) => (section.nameOf(a) < section.nameOf(b) ? -1 : 1))) {
      const subject = `The ${section.noun} '${section.nameOf(row)}'`;
      const reason = section.whyLeftOut?.(row);
      if (reason) context.warn(`${subject} is left out: ${reason}.`);
      else entries.push(await section.describe(context, row));
      if ("connectionId" in row)
        context.warn(`${subject} has a connection, which is a sign-in and so is not exported.`);
    }
    manifest[section.key] = entries;
  }
  return manifest;
}
