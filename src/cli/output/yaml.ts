import { isRecord } from "../../formats/json.ts";
import { defuse, indent } from "../terminal.ts";

/** Bun's own YAML writer has no way to print a number that a double cannot hold. */
export function yaml(value: unknown): string[] {
  if (!hasMembers(value)) return [scalar(value)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const [first, ...rest] = yaml(item);
      return [`- ${first}`, ...indent(rest)];
    });
  }
  return Object.entries(value).flatMap(([key, item]) =>
    hasMembers(item) ? [`${scalar(key)}:`, ...indent(yaml(item))] : [`${scalar(key)}: ${scalar(item)}`],
  );
}

function hasMembers(value: unknown): value is object {
  return (Array.isArray(value) || isRecord(value)) && Object.keys(value).length > 0;
}

/** JSON is valid YAML, so quotes are dropped only where no YAML version could read anything but the same text. */
function scalar(value: unknown): string {
  const bare =
    typeof value === "string" &&
    /^[\p{L}_/][\p{L}\p{N} _/.,:;'()@=+?&%-]*$/u.test(value) &&
    !/: |[: ]$|^(?:y|n|yes|no|on|off|true|false|null)$/i.test(value);
  return bare ? value : defuse(JSON.stringify(value));
}
