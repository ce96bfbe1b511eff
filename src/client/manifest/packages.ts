import { isFromNpm, labelOf, type PackageReference } from "../../api/package.ts";
import { packageRoutes } from "../../api/routes/packages.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { deliver, otherHash } from "../packages/deliver.ts";
import type { Write } from "../servers/write.ts";
import type { ManifestContext } from "./section.ts";

/** Makes a server's write first fetch its package from npm, if the hub lacks it. The hash must match. */
export async function withPackage(
  { client }: ManifestContext,
  wanted: PackageReference,
  program: string,
  write: Write,
): Promise<Write> {
  const held = (await client.send(packageRoutes.list, {})).items.map((item) => item.package);
  if (held.some(({ integrity }) => integrity === wanted.integrity)) return write;
  const namesake = held.find((one) => labelOf(one) === labelOf(wanted) && isFromNpm(one) === isFromNpm(wanted));
  if (namesake) throw otherHash(namesake, wanted.integrity);
  if (!isFromNpm(wanted)) {
    throw invalidField(
      "package",
      `the hub does not have the bundle ${labelOf(wanted)} with this hash.`,
      "Bring it with 'uip agenthub mcp add <file>' or 'uip agenthub mcp upgrade --file', then apply again.",
    );
  }
  const checks = { program, integrity: wanted.integrity };
  return {
    ...write,
    async send() {
      await using _delivered = await deliver(client, { spec: labelOf(wanted) }, checks, client.context);
      return await write.send();
    },
  };
}
