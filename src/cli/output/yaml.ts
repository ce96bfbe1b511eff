import { Document, Scalar, type ScalarTag, visit } from "yaml";
import { isRawNumber, scalarText } from "../../formats/json.ts";
import { escapeControls } from "../terminal.ts";

/** Prints a number that a double cannot hold with all of its digits. */
const rawNumberTag: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: isRawNumber,
  resolve: Number,
  stringify: ({ value }) => scalarText(value) ?? "",
};

/** Line breaks, control characters and unusual spaces. Only double quotes can escape them or keep them visible. */
const needsQuotes = /(?! )[\p{C}\p{Z}]/u;

export function yaml(value: unknown): string[] {
  // `compat` also quotes what a YAML 1.1 reader would take for another type, such as `no` and `2026-01-01`.
  const document = new Document(value, { compat: "yaml-1.1", customTags: [rawNumberTag] });
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === "string" && needsQuotes.test(scalar.value)) scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
  return escapeControls(text.trimEnd()).split("\n");
}
