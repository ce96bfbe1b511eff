import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Machine } from "../support/uip.ts";
import { printedConfig, runIn, serveFolder, smallRelease, standIn, writeProgram } from "./support.ts";

const pwsh = Bun.which("pwsh");

describe.skipIf(!pwsh || !Bun.which("zip"))("install.ps1", () => {
  let machine: Machine;
  let release: string;
  let target: string;

  beforeEach(async () => {
    machine = new Machine();
    release = await smallRelease(machine, ["windows-x64", "windows-arm64"]);
    target = await writeProgram(machine, ".local/bin/uip.exe", standIn("old"));
  });
  afterEach(() => machine[Symbol.asyncDispose]());

  const powershell = (command: string, env = {}) =>
    runIn(machine, [pwsh!, "-NoProfile", "-Command", `try { ${command} } catch { "Refused: $_" }`], {
      PROCESSOR_ARCHITECTURE: "AMD64",
      POWERSHELL_TELEMETRY_OPTOUT: "1",
      POWERSHELL_UPDATECHECK: "Off",
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
      ...env,
    });
  const install = async (flags = "", env = {}) => (await powershell(`& '${release}/install.ps1' ${flags}`, env)).stdout;
  const content = (path: string) => readFileSync(path, "utf8");

  test("replaces an older uip from its own folder, and says what it shadows", async () => {
    const other = await machine.write("npm/uip.cmd", "");
    const printed = await install("", { PATH: `${dirname(target)}:${dirname(other)}:/usr/bin:/bin` });
    expect(printedConfig(printed).mcpServers.uip.command).toBe(target);
    expect(printed).toContain(`This shadows ${other}`);
    expect(content(target)).toBe(standIn("windows-x64"));
    expect(readdirSync(dirname(target))).toEqual(["uip.exe"]);
  });

  test("installs for arm64 when piped from a web server", async () => {
    using web = serveFolder(release);
    await powershell(`irm ${web.url}/install.ps1 | iex`, { UIP_RELEASE_URL: web.url, PROCESSOR_ARCHITEW6432: "ARM64" });
    expect(content(target)).toBe(standIn("windows-arm64"));
  });

  test("takes options from a web server too, and suggests a command that can be pasted", async () => {
    using web = serveFolder(release);
    const options = `-From ${web.url} -Name uip-hub -Dir 'ana''s $tools'`;
    const { stdout } = await powershell(`& ([scriptblock]::Create((irm ${web.url}/install.ps1))) ${options}`);
    expect(printedConfig(stdout).mcpServers.uip.command).toBe(join(machine.directory, "ana's $tools/uip-hub.exe"));
    expect((await powershell(stdout.match(/^ .* mcp install .*/m)![0])).stdout).toBe("windows-x64\n");
  });

  test("a cut-off download and a wrong checksum leave the old executable", async () => {
    using web = serveFolder(release, { cutOff: true });
    expect(await install(`-From ${web.url}`)).toContain("Refused: Could not get uip-windows-x64.zip");
    appendFileSync(join(release, "uip-windows-x64.zip"), "\0");
    expect(await install()).toContain("does not match its checksum");
    expect(content(target)).toBe(standIn("old"));
    expect(readdirSync(dirname(target))).toEqual(["uip.exe"]);
  });

  test("another program is kept but for -Force, and -Name installs beside it", async () => {
    await Bun.write(target, "foreign");
    expect(await install()).toContain("is another program");
    await install("-Name uip-hub");
    expect([content(target), content(join(target, "../uip-hub.exe"))]).toEqual(["foreign", standIn("windows-x64")]);
    await install("-Force");
    expect(content(target)).toBe(standIn("windows-x64"));
  });
});
