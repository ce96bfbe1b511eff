import { homedir } from "node:os";
import { join } from "node:path";
import { quote } from "shlex";
import { attempt, run, type ServiceManager, xmlText } from "./manager.ts";

const domain = `gui/${process.getuid?.()}`;
const stopSeconds = 180;

export const launchd: ServiceManager = {
  name: "launchd",
  program: "launchctl",
  probe: ["print", domain],
  setsEnvironment: true,

  file: (name) => join(homedir(), "Library/LaunchAgents", `${name}.plist`),

  definition: ({ name, command, environment, logFile }) => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${Object.entries(environment)
      .map(([variable, value]) => `<key>${variable}</key>${string(value)}`)
      .join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>${stopSeconds}</integer>
  <key>StandardOutPath</key>${string(logFile)}
  <key>StandardErrorPath</key>${string(logFile)}
</dict>
</plist>
`,

  async start(name) {
    await unload(name);
    await run("launchctl", "enable", `${domain}/${name}`);
    await run("launchctl", "bootstrap", domain, launchd.file(name));
  },

  async remove(name, removeFile) {
    await unload(name);
    removeFile();
  },

  isRunning: async (name) => /^\s*pid = \d/m.test((await attempt("launchctl", "print", `${domain}/${name}`)).output),

  logs: ({ logFile }) => `tail ${quote(logFile)}`,
};

/** `bootout` fails if the job is not loaded, and may return before it has exited. */
async function unload(name: string): Promise<void> {
  await attempt("launchctl", "bootout", `${domain}/${name}`);
  for (const deadline = Date.now() + stopSeconds * 1000; await launchd.isRunning(name); await Bun.sleep(200)) {
    if (Date.now() > deadline) return run("launchctl", "bootout", `${domain}/${name}`);
  }
}

function string(text: string): string {
  return `<string>${xmlText(text)}</string>`;
}
