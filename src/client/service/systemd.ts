import { homedir } from "node:os";
import { join } from "node:path";
import { attempt, run, type ServiceManager } from "./manager.ts";

const systemctl = ["systemctl", "--user"];

export const systemd: ServiceManager = {
  name: "systemd",
  program: "systemctl",
  probe: ["--user", "show-environment"],
  setsEnvironment: true,

  file: (name) => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd/user", `${name}.service`),

  definition: ({ command, environment }) => `[Unit]
Description=uip hub

[Service]
ExecStart=${commandLine(command)}
${Object.entries(environment)
  .map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`)
  .join("\n")}
Restart=on-failure
RestartSec=5
# The hub ends its children itself, once their calls have finished.
KillMode=mixed
TimeoutStopSec=180

[Install]
WantedBy=default.target
`,

  async start(name) {
    await run(...systemctl, "daemon-reload");
    await run(...systemctl, "enable", `${name}.service`);
    await run(...systemctl, "restart", `${name}.service`);
  },

  async remove(name, removeFile) {
    await run(...systemctl, "disable", "--now", `${name}.service`);
    removeFile();
    await run(...systemctl, "daemon-reload");
  },

  isRunning: async (name) => (await attempt(...systemctl, "is-active", `${name}.service`)).ok,

  logs: ({ name }) => `journalctl --user --unit ${name}`,
};

function commandLine(command: [string, ...string[]]): string {
  // systemd refuses a quote or backslash in a program's path, and does not unescape `$` there. Arguments may have them.
  const words = /["'\\$]/.test(command[0]) ? ["/bin/sh", "-c", 'exec "$0" "$@"', ...command] : command;
  return words.map((word) => quote(word.replaceAll("$", () => "$$"))).join(" ");
}

function quote(word: string): string {
  return /^[\w./:=-]+$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}
