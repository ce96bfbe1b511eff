import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const licensesName = "THIRD-PARTY-LICENSES.txt";

/** The licences of Bun and of every package that one of these source files belongs to. */
export function licensesOf(sources: string[]): string {
  const packages = new Set(sources.flatMap((source) => source.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  return [
    "The uip executable contains the software below.\n",
    // Bun's own packages hold no licence file. Its manual has the page, which also lists what Bun links.
    section(`Bun ${Bun.version}`, readFileSync("node_modules/bun-types/docs/project/license.mdx", "utf8")),
    ...[...packages].sort().map(packageSection),
  ].join("\n");
}

function packageSection(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const texts = readdirSync(directory, { withFileTypes: true })
    .filter((file) => file.isFile() && /^(licen[cs]e|copying|notice)/i.test(file.name))
    .map((file) => readFileSync(join(directory, file.name), "utf8"));
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled but states no licence.`);
  return section(
    `${name} ${version}`,
    texts.join("\n") || `Its package.json states the licence ${license}. The package holds no licence text.`,
  );
}

function section(title: string, text: string): string {
  const rule = "=".repeat(80);
  return `${rule}\n${title}\n${rule}\n\n${text.trim()}\n`;
}
