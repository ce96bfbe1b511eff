import { serveTasks } from "../../../../children/threads.ts";
import type { DocumentLimits } from "../../../../openapi/limits.ts";
import { parseDocument } from "../../../../openapi/parse.ts";
import { type ToolOptions, toolsOf } from "../../../../openapi/tools.ts";
import type { Node } from "../../../../openapi/tree.ts";

/** The two steps of an import that take long: each a tenth of a second or more for a megabyte. */
export type ImportStep =
  { text: string; name: string; limits: DocumentLimits } | { document: Node; options: ToolOptions };

serveTasks((step: ImportStep) =>
  "text" in step ? parseDocument(step.text, step.name, step.limits) : toolsOf(step.document, step.options),
);
