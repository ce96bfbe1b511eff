// npm run release -- [platform…] [--out folder]
// Builds every platform, or those named; "host" names this machine's.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { compile } from "../../build.ts";
import { licensesName, licensesOf } from "./licenses.ts";
import {
  archiveName,
  executableName,
  hostPlatform,
  isWindows,
  type Platform,
  platformNamed,
  platforms,
  runtimeFor,
} from "./platforms.ts";

const installers = ["install.sh", "install.ps1"];

const { values, positionals } = parseArgs({
  options: { out: { type: "string", default: "dist/release" } },
  allowPositionals: true,
});
const named = positionals.map((name) => (name === "host" ? hostPlatform() : platformNamed(name)));
const chosen = named.length > 0 ? [...new Set(named)] : platforms;
const release = resolve(values.out);

mkdirSync(release, { recursive: true });
// An earlier release's archives must not pass for this one's.
for (const stale of ["SHA256SUMS", ...platforms.map(archiveName)]) rmSync(join(release, stale), { force: true });
for (const platform of chosen) await pack(platform);
for (const installer of installers) copyFileSync(installer, join(release, installer));
await writeChecksums([...chosen.map(archiveName), ...installers, licensesName]);
console.log(`Released into ${release}`);

async function pack(platform: Platform): Promise<void> {
  const stage = mkdtempSync(join(tmpdir(), "uip-release-"));
  try {
    const sources = await compile({
      outfile: join(stage, executableName(platform)),
      target: `bun-${platform}`,
      executablePath: await runtimeFor(platform),
    });
    const licenses = licensesOf(sources);
    for (const folder of [stage, release]) await Bun.write(join(folder, licensesName), licenses);

    const archive = join(release, archiveName(platform));
    const members = [executableName(platform), licensesName];
    if (isWindows(platform)) {
      await $`zip -qX ${archive} ${members}`.cwd(stage);
    } else {
      await $`tar -cf archive.tar ${members}`.cwd(stage);
      const tar = await Bun.file(join(stage, "archive.tar")).bytes();
      await Bun.write(archive, Bun.gzipSync(tar, { library: "libdeflate" }));
    }
    console.log(`${archiveName(platform).padEnd(28)} ${Math.round(Bun.file(archive).size / 1e6)} MB`);
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

async function writeChecksums(names: string[]): Promise<void> {
  let sums = "";
  for (const name of names) {
    sums += `${Bun.CryptoHasher.hash("sha256", await Bun.file(join(release, name)).bytes(), "hex")}  ${name}\n`;
  }
  await Bun.write(join(release, "SHA256SUMS"), sums);
}
