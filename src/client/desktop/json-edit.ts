import { createScanner, findNodeAtLocation, type Node, parseTree, stripComments } from "jsonc-parser";

// Edits to JSON text that leave all other characters where they are. jsonc-parser's own `modify` reformats the
// neighbouring member, and takes its comment away from it.

/** Whatever the text already has along the path must be objects. */
export function setMember(text: string, path: string[], value: unknown): string {
  const [above, name = ""] = [path.slice(0, -1), path.at(-1)];
  const members = nodeAt(text, above);
  if (!members) return setMember(text, above, { [name]: value });

  const old = findNodeAtLocation(members, [name]);
  if (!old) return append(text, members, name, value);
  const replacement = render(text, value, indentAt(text, old.offset));
  return text.slice(0, old.offset) + replacement + text.slice(old.offset + old.length);
}

/** Takes one comma with it, and its line if nothing else is on it. */
export function removeMember(text: string, path: string[]): string {
  const member = nodeAt(text, path)?.parent;
  if (!member) return text;
  const end = member.offset + member.length;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  let before = text.slice(0, member.offset);
  const after = withoutLeadingComma(text.slice(end));
  if (previous && after.length === text.length - end) {
    const previousEnd = previous.offset + previous.length;
    before = before.slice(0, previousEnd) + withoutLeadingComma(before.slice(previousEnd));
  }
  return (/^[ \t]*[\r\n]/.test(after) ? before.replace(/(\r\n?|\n)[ \t]*$/, "") : before) + after;
}

/** The comma may follow comments. */
function withoutLeadingComma(text: string): string {
  const scanner = createScanner(text, true);
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? text.slice(0, offset) + text.slice(offset + 1) : text;
}

function nodeAt(text: string, path: string[]): Node | undefined {
  return findNodeAtLocation(parseTree(text, [], { allowTrailingComma: true }) as Node, path);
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
