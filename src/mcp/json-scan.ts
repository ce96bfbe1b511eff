// Finds where JSON values begin and end without building them. Only `nestsDeeperThan` and `endOfString` may be
// given invalid text.

const quote = 0x22;
const comma = 0x2c;
const backslash = 0x5c;
const space = 0x20;

const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

export function nestsDeeperThan(text: string, limit: number): boolean {
  if (text.length <= limit) return false;
  for (let at = 0, depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) at = endOfString(text, at) - 1;
    else if (closes(code)) depth--;
    else if (opens(code) && ++depth > limit) return true;
  }
  return false;
}

export function eachMember(object: string, visit: (key: string, value: string) => void): void {
  for (let at = pastSpace(object, 1); object.charCodeAt(at) === quote; ) {
    const keyEnd = endOfString(object, at);
    const key = object.slice(at + 1, keyEnd - 1);
    const start = pastSpace(object, pastSpace(object, keyEnd) + 1);
    const end = endOfValue(object, start);
    visit(key.includes("\\") ? JSON.parse(`"${key}"`) : key, object.slice(start, end));
    at = pastSpace(object, pastSpace(object, end) + 1);
  }
}

export function eachItem(array: string, visit: (item: string) => void): void {
  for (let at = pastSpace(array, 1); at < array.length - 1; ) {
    const end = endOfValue(array, at);
    visit(array.slice(at, end));
    at = pastSpace(array, pastSpace(array, end) + 1);
  }
}

function endOfValue(text: string, start: number): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) at = endOfString(text, at) - 1;
    else if (opens(code)) depth++;
    else if (depth === 0 && (code === comma || code <= space || closes(code))) return at;
    else if (closes(code)) depth--;
  }
  return text.length;
}

export function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === backslash) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}

function pastSpace(text: string, start: number): number {
  let at = start;
  while (text.charCodeAt(at) <= space) at++;
  return at;
}
