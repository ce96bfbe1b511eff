import { chmodSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { archiveName, executableName, isWindows, type Platform } from "../../scripts/release/platforms.ts";
import type { Machine } from "../support/uip.ts";

export const project = join(import.meta.dir, "../..");

/** A script that passes for uip, and prints `version`. */
export const standIn = (version: string) => `#!/bin/sh\n# uip, the independent MCP hub\necho ${version}\n`;

export async function writeProgram(machine: Machine, name: string, content: string) {
  const path = await machine.write(name, content);
  chmodSync(path, 0o755);
  return path;
}

/** A release of the real installers and of tiny executables, each of which prints its platform as its version. */
export async function smallRelease(machine: Machine, platforms: Platform[], program = standIn) {
  const release = join(machine.directory, "the release");
  let sums = "";
  for (const platform of platforms) {
    const [archive, executable] = [archiveName(platform), executableName(platform)];
    await writeProgram(machine, `the release/${executable}`, program(platform));
    await (isWindows(platform) ? $`zip -q ${archive} ${executable}` : $`tar -czf ${archive} ${executable}`).cwd(
      release,
    );
    sums += `${Bun.CryptoHasher.hash("sha256", await Bun.file(join(release, archive)).bytes(), "hex")}  ${archive}\n`;
  }
  await Bun.write(join(release, "SHA256SUMS"), sums);
  for (const name of ["install.sh", "install.ps1"]) copyFileSync(join(project, name), join(release, name));
  return release;
}

/** Serves a folder. With `cutOff`, the connection drops halfway through an archive. */
export function serveFolder(folder: string, { cutOff = false } = {}) {
  const listener = Bun.listen<{ unsent: Uint8Array }>({
    hostname: "127.0.0.1",
    port: 0,
    socket: {
      async data(socket, request) {
        const file = Bun.file(join(folder, request.toString().split(" ")[1]!));
        const found = await file.exists();
        const body = found ? await file.bytes() : new Uint8Array();
        const head = `HTTP/1.1 ${found ? "200 OK" : "404 Not Found"}\r\nContent-Length: ${body.length}\r\nConnection: close\r\n\r\n`;
        const sent = cutOff && /\.(gz|zip)$/.test(file.name!) ? body.subarray(0, body.length / 2) : body;
        socket.data = { unsent: Buffer.concat([Buffer.from(head), sent]) };
        send(socket);
      },
      drain: send,
    },
  });
  return { url: `http://127.0.0.1:${listener.port}`, [Symbol.dispose]: () => listener.stop(true) };
}

function send(socket) {
  if (!socket.data) return;
  socket.data.unsent = socket.data.unsent.subarray(socket.write(socket.data.unsent));
  if (socket.data.unsent.length === 0) socket.end();
}

/** Runs a program in the machine's home, with the system's tools on the PATH. */
export async function runIn(machine: Machine, command: string[], env = {}) {
  const child = Bun.spawn(command, {
    cwd: machine.directory,
    env: { HOME: machine.directory, PATH: `${machine.env.PATH}:/usr/bin:/bin`, ...env },
    stderr: "pipe",
  });
  const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, exitCode };
}

/** The JSON that an installer prints for pasting. */
export const printedConfig = (stdout: string) => JSON.parse(stdout.match(/^\{$.*^\}/ms)![0]);
