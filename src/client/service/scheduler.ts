import { userInfo } from "node:os";
import { join } from "node:path";
import { Failure } from "../../diagnostics/failure.ts";
import { uipHome } from "../../files/home.ts";
import { attempt, run, type ServiceManager, xmlText } from "./manager.ts";

/** Windows' Task Scheduler. A task that names its own user needs no administrator. */
export const scheduler: ServiceManager = {
  name: "Task Scheduler",
  program: "schtasks",
  probe: ["/?"],
  setsEnvironment: false,

  file: (name) => join(uipHome(), `${name}.xml`),

  definition({ command: [program, ...args], logFile }) {
    const user = xmlText([process.env.USERDOMAIN, userInfo().username].filter(Boolean).join("\\"));
    return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>${user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Author"><UserId>${user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>999</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>${xmlText(quote(program))}</Command>
      <Arguments>${xmlText([...args, "--log-file", logFile].map(quote).join(" "))}</Arguments>
    </Exec>
  </Actions>
</Task>
`;
  },

  encode: (definition) => Buffer.from(`\ufeff${definition}`, "utf16le"),

  async start(name) {
    await attempt("schtasks", "/End", "/TN", name);
    await run("schtasks", "/Create", "/TN", name, "/XML", scheduler.file(name), "/F");
    await run("schtasks", "/Run", "/TN", name);
  },

  async remove(name, removeFile) {
    await attempt("schtasks", "/End", "/TN", name);
    if ((await attempt("schtasks", "/Query", "/TN", name)).ok) await run("schtasks", "/Delete", "/TN", name, "/F");
    removeFile();
  },

  // schtasks prints a task's state in the user's language.
  isRunning: async (name) =>
    (await attempt("powershell", "-NoProfile", "-Command", `(Get-ScheduledTask '${name}').State`)).output === "Running",

  logs: ({ logFile }) => `type "${logFile}"`,
};

function quote(word: string): string {
  if (/%.+%/.test(word)) {
    throw new Failure("invalid_argument", `Task Scheduler would read a variable in '${word}'.`, {
      instructions: "Use a path or URL with at most one %.",
    });
  }
  return /^[\w.:/\\-]+$/.test(word) ? word : `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/\\+$/, "$&$&")}"`;
}
