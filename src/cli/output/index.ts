import { asJson } from "../../formats/json.ts";
import type { Envelope } from "../envelope.ts";
import type { Format } from "../globals.ts";
import type { Screen } from "../terminal.ts";

export interface View {
  screen: Screen;
  /** Which keys of a list's rows to show. */
  columns?: string[];
}

const renderers = {
  markdown: async () => (await import("./markdown.ts")).markdown,
  plain: async () => (await import("./plain.ts")).plain,
  table: async () => (await import("./table.ts")).table,
  yaml: async () => (await import("./yaml.ts")).yaml,
};

/** Renders any format but JSON. Each is loaded on first use. */
export async function render(envelope: Envelope, format: Exclude<Format, "json">, view: View): Promise<string> {
  const renderer = await renderers[format]();
  const lines = renderer(asJson(envelope) as Envelope, view);
  return lines.map((line) => `${line}\n`).join("");
}
