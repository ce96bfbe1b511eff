export function plural(noun: string): string {
  return noun + (noun.endsWith("s") ? "es" : "s");
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${count === 1 ? noun : plural(noun)}`;
}

export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function indented(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

const invisibles = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** For text that a person approves: these characters reach a model or a tool, but a screen does not show them. */
export function spellInvisibles(text: string): string {
  return text.replace(invisibles, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

const units = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** Such as "3 minutes ago" or "in 90 days". */
export function fromNow(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = units.find(([, size]) => Math.abs(seconds) >= size);
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : "just now";
}

export const clock = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  second: "2-digit",
});
