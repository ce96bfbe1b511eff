import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Failure } from "../../diagnostics/failure.ts";
import { privateDirectory, uipHome } from "../../files/home.ts";
import { writeAtomically } from "../../files/write.ts";
import { selfCommand } from "../../self.ts";
import { launchd } from "./launchd.ts";
import { attempt, type ServiceManager } from "./manager.ts";
import { scheduler } from "./scheduler.ts";
import { systemd } from "./systemd.ts";

/** The shell's variables that a hub reads, or passes to its children, and that a service would lack. */
const carried =
  /^(PATH|LANG|TZ|UIP_HUB_\w+|OTEL_\w+|PG(SSL\w+|PASSWORD)|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/i;

export interface Installation {
  definition: string;
  /** Kept out of the definition, which other users may be able to read. */
  privateVariables: Record<string, string>;
}

/** The service that runs the hub of this `$UIP_HOME` at login. */
export class HubService {
  readonly manager = chooseManager();
  readonly name = serviceName();
  readonly file = this.manager.file(this.name);
  /** In the hub's own directory, which its children cannot enter. */
  readonly variablesFile = join(uipHome(), "hub", "service-variables.json");
  readonly #logFile = join(uipHome(), "hub", "service.log");
  readonly logs = this.manager.logs({ name: this.name, logFile: this.#logFile });

  get isInstalled(): boolean {
    return existsSync(this.file);
  }

  async isRunning(): Promise<boolean> {
    return this.isInstalled && isOnPath(this.manager) && this.manager.isRunning(this.name);
  }

  /** What `install` would write to run `uip` with these words. */
  plan(words: string[], databaseUrl: string | undefined): Installation {
    const all = Object.entries({
      ...this.#savedForHub(),
      ...process.env,
      ...(databaseUrl && { UIP_HUB_DATABASE_URL: databaseUrl }),
    });
    const inherited = all.filter(([name]) => carried.test(name));
    const environment: Record<string, string> = {};
    const privateVariables: Record<string, string> = {};
    for (const [name = "", value] of [["UIP_HOME", uipHome()], ...inherited]) {
      if (!value) continue;
      const isSecret =
        /KEY|PASSWORD|HEADERS|DATABASE_URL/i.test(name) || (/PROXY|ENDPOINT/i.test(name) && /[@?]/.test(value));
      (isSecret || !this.manager.setsEnvironment ? privateVariables : environment)[name] = value;
    }
    const command = selfCommand();
    command.push(...words);
    if (Object.keys(privateVariables).length > 0) command.push("--variables-file", this.variablesFile);
    refuseControlCharacters([...command, ...Object.values(environment)]);
    const definition = this.manager.definition({ name: this.name, command, environment, logFile: this.#logFile });
    return { definition, privateVariables };
  }

  async install({ definition, privateVariables }: Installation): Promise<void> {
    privateDirectory(dirname(this.variablesFile));
    if (Object.keys(privateVariables).length > 0) writeAtomically(this.variablesFile, JSON.stringify(privateVariables));
    mkdirSync(dirname(this.file), { recursive: true });
    writeAtomically(this.file, this.manager.encode?.(definition) ?? definition, 0o644);
    await this.manager.start(this.name);
  }

  /** Leaves the variables, which may be the only copy of the hub's key. */
  uninstall(): Promise<void> {
    return this.manager.remove(this.name, () => rmSync(this.file));
  }

  /** Installing again from a shell that lacks the hub's key or database must not lose them. */
  #savedForHub(): Record<string, string> {
    const saved = existsSync(this.variablesFile) ? JSON.parse(readFileSync(this.variablesFile, "utf8")) : {};
    return Object.fromEntries(Object.entries<string>(saved).filter(([name]) => name.startsWith("UIP_HUB_")));
  }

  async requireManager(): Promise<void> {
    const { name, program, probe } = this.manager;
    const { ok, output } = isOnPath(this.manager)
      ? await attempt(program, ...probe)
      : { ok: false, output: `'${program}' is not on the PATH.` };
    if (ok) return;
    throw new Failure("not_supported", `There is no service manager (${name}) for this user: ${output}`, {
      instructions:
        "Run 'uip hub serve' as a container's command, under your own supervisor, or in a terminal that stays open. " +
        "Under sudo or su, log in as the user instead.",
    });
  }
}

function chooseManager(): ServiceManager {
  const native = process.platform === "win32" ? scheduler : process.platform === "darwin" ? launchd : systemd;
  return [native, systemd, launchd, scheduler].find(isOnPath) ?? native;
}

function isOnPath({ program }: ServiceManager): boolean {
  return Bun.which(program) !== null;
}

/** Each `$UIP_HOME` has its own, so that installing one hub never replaces another. */
function serviceName(): string {
  if (uipHome() === join(homedir(), ".uip")) return "uip-hub";
  return `uip-hub-${Bun.SHA256.hash(uipHome(), "hex").slice(0, 8)}`;
}

function refuseControlCharacters(values: string[]): void {
  const value = values.find((one) => /\p{Cc}/u.test(one));
  if (value === undefined) return;
  throw new Failure("invalid_argument", `A service cannot take the control character in ${JSON.stringify(value)}.`, {
    instructions: "Remove it from that path, flag or variable.",
  });
}
