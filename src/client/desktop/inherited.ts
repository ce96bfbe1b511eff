import type { Pairs } from "../../api/pairs.ts";
import { baseEnvironment } from "../../children/environment.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Placeholders } from "./placeholders.ts";

// A client gives a program its own variables and its roots. A hub gives neither, so import writes down those it needs.

/** Variables that tell a launcher which daemon or registry to use. */
const launcherVariables: [launcher: RegExp, variable: RegExp][] = [
  [/\bdocker\b/, /^DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY|API_VERSION|DEFAULT_PLATFORM)$/],
  [/\bpodman\b/, /^CONTAINER_(HOST|CONNECTION|SSHKEY)$/],
  [/\b(npx|npm|pnpm|bunx)\b/, /^NPM_CONFIG_(REGISTRY|USERCONFIG)$/i],
  [/\b(uvx?|pipx)\b/, /^(UV_(DEFAULT_INDEX|INDEX)|(UV|PIP)_(EXTRA_)?INDEX_URL)$/],
];

const filesystemServer = /(^|[/\\])(mcp-)?server-filesystem(@[^/\\]*|[/\\]dist[/\\]index\.js|\.cmd)?$/;

interface Launch {
  name: string;
  words: string[];
  /** The variables that the entry sets. */
  env: Pairs;
  /** Those that it asks the client for. */
  passedVariables: string[];
  /** Whether the server will run on this machine. */
  runsHere: boolean;
}

/** The shell's variables that a program is known to read, and notes on those that it will lack. */
export async function inheritedVariables(
  { name, words, env, passedVariables, runsHere }: Launch,
  placeholders: Placeholders,
): Promise<{ variables: Pairs; notes: string[] }> {
  const line = words.join(" ");
  const shell = Object.keys(process.env);
  const forLauncher = shell.filter((variable) =>
    launcherVariables.some(([launcher, pattern]) => launcher.test(line) && pattern.test(variable)),
  );
  const variables: Pairs = {};
  const unset: string[] = [];
  for (const variable of new Set([...passedVariables, ...containerVariables(line), ...(runsHere ? forLauncher : [])])) {
    if (variable in env) continue;
    const value = await placeholders.resolve(variable);
    if (value === undefined) unset.push(variable);
    else variables[variable] = value;
  }
  // A variable named like the server is too weak a sign to hand a program a secret, so it is only mentioned.
  const prefixes: string[] = name.toUpperCase().match(/[A-Z\d]{3,}/g) ?? [];
  const given = { ...baseEnvironment({}), ...env, ...variables };
  const lacking = shell
    .filter((variable) => forLauncher.includes(variable) || prefixes.includes(variable.split("_")[0] ?? ""))
    .filter((variable) => !(variable in given));
  const notes = [
    ...(unset.length > 0 ? [`It asks for ${unset.join(", ")}, which this shell does not set.`] : []),
    ...(lacking.length > 0 ? [`It will not have this shell's ${lacking.join(", ")}.`] : []),
  ];
  return { variables, notes };
}

/** `docker run -e NAME` takes the value from its own environment. The line may be a shell's script. */
function containerVariables(line: string): string[] {
  const [, options = ""] = /\b(?:docker|podman|nerdctl|finch)\b(.*)/s.exec(line) ?? [];
  const named = options.matchAll(/\s(?:-[dit]*e[ =]?|--env[ =])["']?([A-Za-z_]\w*)(?=["'\s]|$)/g);
  return [...named].flatMap(([, variable]) => variable ?? []);
}

/** The filesystem server takes its directories from the client's roots if it is given none. Returns those to add. */
export function rootsAsArguments(words: string[], workspace: string | undefined): string[] {
  if (!filesystemServer.test(words.at(-1) ?? "")) return [];
  if (workspace) return [workspace];
  throw new Failure(
    "invalid_argument",
    "It takes its directories from the client's roots, which a hub never passes on.",
    {
      instructions: "Import again with --set workspaceFolder=<directory>.",
    },
  );
}
