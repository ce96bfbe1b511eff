import { findNodeAtLocation, type Node, parseTree, stripComments } from "jsonc-parser";

/**
 * Sets `section.name` in JSON text whose root, and section if it has one, are objects. All other characters stay where
 * they are; jsonc-parser's own `modify` reformats the neighbouring member and takes its comment away from it.
 */
export function setMember(text: string, section: string, name: string, value: unknown): string {
  const root = parseTree(text, [], { allowTrailingComma: true }) as Node;
  const members = findNodeAtLocation(root, [section]);
  if (!members) return append(text, root, section, { [name]: value });

  const old = findNodeAtLocation(members, [name]);
  if (!old) return append(text, members, name, value);
  const replacement = render(text, value, indentAt(text, old.offset));
  return text.slice(0, old.offset) + replacement + text.slice(old.offset + old.length);
}

function append(text: string, object: Node, name: string, value: unknown): string {
  const closingBrace = object.offset + object.length - 1;
  const last = object.children?.at(-1);
  const membersEnd = last ? last.offset + last.length : object.offset + 1;
  // What stands between the last member and the brace: comments, perhaps a comma, then blank space.
  const tail = text.slice(membersEnd, closingBrace);
  const comments = tail.replace(/\s*$/, (blank) => /^[ \t]*(?=[\r\n])/.exec(blank)?.[0] ?? "");
  const blank = tail.slice(comments.length);

  const eol = lineEndOf(text);
  const outer = indentAt(text, object.offset);
  const ownLine = last && /[\r\n]/.test(text.slice(object.offset, last.offset));
  const inner = ownLine ? indentAt(text, last.offset) : outer + indentStepOf(text);
  return [
    text.slice(0, membersEnd),
    last && !stripComments(tail).includes(",") ? "," : "",
    comments,
    `${eol}${inner}${JSON.stringify(name)}: ${render(text, value, inner)}`,
    /[\r\n]/.test(blank) ? blank : eol + outer + blank,
    text.slice(closingBrace),
  ].join("");
}

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentStepOf(text)).replaceAll("\n", lineEndOf(text) + indent);
}

function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

function indentStepOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function indentAt(text: string, offset: number): string {
  const lineStart = Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, offset))?.[0] ?? "";
}
