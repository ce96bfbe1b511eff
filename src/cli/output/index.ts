import { asJson } from "../../formats/json.ts";
import type { Envelope } from "../envelope.ts";
import type { Format } from "../globals.ts";
import type { Screen } from "../terminal.ts";
import { markdown } from "./markdown.ts";
import { plain } from "./plain.ts";
import { table } from "./table.ts";
import { yaml } from "./yaml.ts";

export interface View {
  screen: Screen;
  /** The keys worth showing of a list's rows. */
  columns?: string[];
}

const renderers = { markdown, plain, table, yaml };

/** Every format but JSON, which is printed without loading any of this. */
export function render(envelope: Envelope, format: Exclude<Format, "json">, view: View): string {
  const lines = renderers[format](asJson(envelope) as Envelope, view);
  return lines.map((line) => `${line}\n`).join("");
}
