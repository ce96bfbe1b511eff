const unitMs = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const periodFlags = {
  since: { type: "string", valueHint: "time", description: "From an ISO time, or from 30m, 12h or 7d ago" },
  until: { type: "string", valueHint: "time", description: "Up to this time, in the same format as --since" },
} as const;

/** Turns `12h` into the ISO time that long ago. The hub checks anything else. */
export function absoluteTime(given: string | undefined): string | undefined {
  const [, amount, unit] = /^(\d{1,6})([smhd])$/.exec(given ?? "") ?? [];
  return unit ? new Date(Date.now() - Number(amount) * unitMs[unit as keyof typeof unitMs]).toISOString() : given;
}
