import type { Failure } from "../../diagnostics/failure.ts";

const commandOrFlag = /(?:^|[\s'])(?:uip (?:agenthub|hub|is|login|or)\b|--[a-z])/;
const terminalOnly = /uip (?:hub (?:config|relay|serve)|agenthub mcp host)\b/;

/** Leaves out the sentences that name a command or a flag, unless only a terminal can do what they say. */
export function withoutCommands(text: string): string {
  const sentences = text.split(/(?<=\.) (?=[A-Z'-])/);
  return sentences.filter((sentence) => !commandOrFlag.test(sentence) || terminalOnly.test(sentence)).join(" ");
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

/** What to do about a failure, where that takes only words. `Remedy` adds the buttons and links. */
export function adviceFor({ details: { action, instructions = "" } }: Failure): string {
  if (action?.kind !== "fill-in") return withoutCommands(instructions);
  return `Fill in or correct ${action.fields.map((field) => fieldLabels[field] ?? field).join(" or ")}.`;
}
