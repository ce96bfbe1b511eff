import type { Failure } from "../../diagnostics/failure.ts";

const commandOrFlag = /(?:^|[\s'])(?:uip (?:agenthub|hub|is|login|or)\b|--[a-z])/;
const terminalOnly = /uip (?:hub (?:config|relay|serve)|agenthub mcp host)\b/;

/** The page that does what a command does. */
const pagesByCommand = Object.entries({
  "agenthub mcp ": "MCP Servers",
  "agenthub remote-a2a-agent ": "A2A Agents",
  "agenthub toolset ": "Toolsets",
  "hub group ": "Groups",
  "hub sso ": "Single sign-on",
  "hub token ": "Tokens",
  "hub user ": "Users",
  "is connections ": "Connections",
  "or assets ": "Assets",
  "or processes ": "Processes",
});

const fieldsByFlag: Record<string, string> = {
  "--base-url": "Base URL",
  "--client-id": "Client ID",
  "--client-secret": "Client secret",
  "--cwd": "Working directory",
  "--env": "Environment variables",
  "--filter": "Filters",
  "--header": "Headers",
  "--isolation": "Isolation",
  "--resource": "Resource",
  "--runtime": "JavaScript runtime",
  "--scope": "Scope",
  "--spec-file": "Document file",
  "--spec-url": "Document URL",
};

function inConsoleWords(sentence: string): string {
  if (terminalOnly.test(sentence)) return sentence;
  const reworded = sentence
    .replace(/(?:in the console,? or )?with(?: 'uip ([^']+)'|: uip (.+))/g, (whole, quoted, bare) => {
      const [, page] = pagesByCommand.find(([start]) => (quoted ?? bare).startsWith(start)) ?? [];
      return page ? `on the ${page} page${bare ? "." : ""}` : whole;
    })
    .replace(/as in --[a-z-]+ /g, "as in ")
    .replace(/--[a-z-]+/g, (flag) => (fieldsByFlag[flag] ? `“${fieldsByFlag[flag]}”` : flag));
  return commandOrFlag.test(reworded) ? "" : reworded;
}

/**
 * Rewords instructions for the console: a command becomes a page, and a flag a field. A sentence that cannot be
 * reworded is dropped, unless it is about something that only a terminal can do.
 */
export function withoutCommands(text: string): string {
  const sentences = text.split(/(?<=\.) (?=[A-Z'-])/);
  return sentences.map(inConsoleWords).filter(Boolean).join(" ");
}

const fieldLabels: Record<string, string> = {
  baseUrl: "Base URL",
  clientId: "Client ID",
  connectionId: "Connection",
  filters: "Filters",
  headers: "Headers",
  issuer: "Issuer",
  swaggerContent: "Document file",
  swaggerUrl: "Document URL",
};

/** What to do about a failure, as plain text. `Remedy` adds the buttons and links. */
export function adviceFor({ details: { action, instructions = "" } }: Failure): string {
  if (action?.kind !== "fill-in") return withoutCommands(instructions);
  return `Fill in or correct ${action.fields.map((field) => fieldLabels[field] ?? field).join(" or ")}.`;
}
