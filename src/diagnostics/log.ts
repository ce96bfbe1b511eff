export const logLevels = ["debug", "info", "warn", "error"] as const;

export type LogLevel = (typeof logLevels)[number];

export type Log = Record<LogLevel, (message: string) => void>;

/** Passes on `perSecond` lines a second at most, and then says how many it left out. */
export function throttled(log: Log, perSecond: number): Log {
  let count = 0;
  const endSecond = (): void => {
    if (count > perSecond) log.warn(`Left out ${count - perSecond} more lines of the last second.`);
    count = 0;
  };
  const at = (level: LogLevel) => (message: string) => {
    if (++count === 1) setTimeout(endSecond, 1000).unref();
    if (count <= perSecond) log[level](message.slice(0, 1000).replace(/\s+/g, " "));
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
