// npm run release:emulate -- [linux-arm64] [windows-x64]
// Runs the smoke test with released builds for other platforms, on Linux x64. It installs nothing.
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { $ } from "bun";
import { archiveName, platformNamed, runtimeFor } from "./platforms.ts";
import { type Build, runSmokeTest } from "./smoke-test.ts";

interface Emulator {
  /** Each program or file, with the Debian package that has it. */
  needs: Record<string, string>;
  run(archive: string, scratch: string): Promise<void>;
}

const armLibraries = "/usr/aarch64-linux-gnu";

const emulators: Record<string, Emulator> = {
  "linux-arm64": {
    needs: {
      "qemu-aarch64": "qemu-user",
      [`${armLibraries}/lib/libc.so.6`]: "libc6-arm64-cross",
      unshare: "util-linux",
    },
    run: underQemu,
  },
  "windows-x64": { needs: { wine: "wine wine64", ld: "binutils", unzip: "unzip" }, run: underWine },
};

const named = process.argv.slice(2);
for (const platform of named.length > 0 ? named : Object.keys(emulators)) {
  const scratch = mkdtempSync(join(tmpdir(), "uip-emulate-"));
  try {
    await emulate(platform, scratch);
    console.log(`${platform}: the smoke test passed`);
  } catch (error) {
    console.error(`${platform}: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function emulate(platform: string, scratch: string): Promise<void> {
  const emulator = emulators[platform];
  if (!emulator) throw new Error(`only ${Object.keys(emulators).join(" and ")} can be emulated.`);
  const missing = Object.entries(emulator.needs).filter(([need]) => !Bun.which(need) && !existsSync(need));
  if (missing.length > 0) throw new Error(`first run: apt-get install ${missing.map(([, name]) => name).join(" ")}`);
  const archive = resolve("dist/release", archiveName(platformNamed(platform)));
  if (!existsSync(archive)) throw new Error(`first run: npm run release -- ${platform}`);
  await emulator.run(archive, scratch);
}

/**
 * uip starts itself, so the kernel must know to hand arm64 programs to qemu. Since Linux 6.7 a user namespace can have
 * such a rule of its own, which needs no privilege and leaves the system as it is.
 */
async function underQemu(archive: string, scratch: string): Promise<void> {
  await $`tar -xzf ${archive} --no-same-owner`.cwd(scratch);
  const qemu = join(scratch, "qemu");
  writeFileSync(qemu, `#!/bin/sh\nexec ${Bun.which("qemu-aarch64")} -L ${armLibraries} "$@"\n`, { mode: 0o755 });
  // Byte 18 of an ELF header names the processor.
  const rule = `:arm64:M:18:\\xb7\\x00::${qemu}:`;
  const rules = "/proc/sys/fs/binfmt_misc";
  const register = `mount -t binfmt_misc none ${rules} && printf %s "$0" > ${rules}/register && exec "$@"`;
  const path = join(scratch, "uip");
  await runSmokeTest({
    command: ["unshare", "--map-root-user", "--mount", "sh", "-c", register, rule, path],
    path,
    env: { UIP_HOME: join(scratch, "home") },
  });
}

async function underWine(archive: string, scratch: string): Promise<void> {
  const env = { WINEPREFIX: join(scratch, "wine"), WINEDEBUG: "-all", WINEDLLOVERRIDES: "mscoree,mshtml=" };
  const shell = new $.Shell().cwd(scratch).env({ ...process.env, ...env });
  try {
    await shell`wine winecfg -v win10`.quiet();
    const folder = join(env.WINEPREFIX, "drive_c/Program Files/uip");
    await shell`unzip -q ${archive} -d ${folder}`;
    // Wine 8 lacks this library. The stand-in forwards its one function.
    const definition = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n";
    writeFileSync(join(scratch, "random.def"), definition);
    await shell`ld -m i386pep --shared -e 0 -o ${folder}/bcryptprimitives.dll random.def`;

    // Wine cannot hand a Windows program a Unix pipe, so the MCP client is a Windows program too, and prints to a file.
    copyFileSync(await runtimeFor("windows-x64"), join(folder, "bun.exe"));
    const path = "C:\\Program Files\\uip\\uip.exe";
    const build: Build = { command: [path], path, env: { UIP_HOME: "C:\\uip home" } };
    await Bun.build({ entrypoints: [join(import.meta.dir, "smoke-test.ts")], target: "bun", outdir: scratch });
    const client = `import { runSmokeTest } from "./smoke-test.js"; await runSmokeTest(${JSON.stringify(build)});`;
    writeFileSync(join(scratch, "client.js"), client);
    const { exitCode } =
      await shell`sh -c ${'wine "$0" client.js < /dev/null > client.log 2>&1'} ${folder}/bun.exe`.nothrow();
    if (exitCode !== 0) throw new Error(readFileSync(join(scratch, "client.log"), "utf8"));
  } finally {
    // Ends what runs in this prefix, and in no other.
    await shell`wineserver --kill; wineserver --wait`.nothrow().quiet();
  }
}
