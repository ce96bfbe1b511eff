import { Failure } from "../diagnostics/failure.ts";

/** UTF-8, or UTF-16 as PowerShell's `>` writes it. `name` is what a message calls the file. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Failure("invalid_argument", `${name} is not ${encoding.toUpperCase()} text.`, {
      instructions: "Save it as UTF-8.",
    });
  }
}

/** Text that is not valid percent-encoding is returned as it is. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
