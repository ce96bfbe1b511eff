import type { ConsolaInstance } from "consola";
import { Failure, messageOf } from "../diagnostics/failure.ts";
import { type Log, type LogLevel, logLevels } from "../diagnostics/log.ts";
import type { Progress } from "./progress.ts";
import { escapeControls, isTerminal } from "./terminal.ts";

interface Logger extends Log {
  /** Resolves once everything that was logged has been written. */
  flush(): Promise<unknown>;
}

interface Sink {
  write(level: LogLevel, message: string): void;
  flush(): Promise<unknown>;
}

export function createLogger(threshold: LogLevel, file: string | undefined, progress: Progress): Logger {
  const terminal = stderrSink(progress);
  const sink = file === undefined ? terminal : fileSink(file, terminal);
  const at = (level: LogLevel) => (message: string) => {
    if (logLevels.indexOf(level) >= logLevels.indexOf(threshold)) sink.write(level, message);
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error"), flush: sink.flush };
}

/** consola doubles the start-up time, so it is loaded by the first message. */
function stderrSink(progress: Progress): Sink {
  let loading: Promise<ConsolaInstance> | undefined;
  return {
    write(level, message) {
      loading ??= (isTerminal("stderr") ? import("consola") : import("consola/basic")).then(
        ({ createConsola, LogLevels }) =>
          createConsola({ level: LogLevels.debug, stdout: process.stderr, throttle: 0 }),
      );
      void loading.then((consola) => {
        progress.erase();
        consola[level](escapeControls(message));
      });
    },
    flush: async () => loading?.then(() => new Promise((resolve) => process.stderr.write("", resolve))),
  };
}

/** JSON Lines. The file is opened for each line, so it can be rotated under a running hub. */
function fileSink(path: string, fallback: Sink): Sink {
  const { appendFileSync } = process.getBuiltinModule("node:fs");
  const append = (text: string): void => appendFileSync(path, text, { mode: 0o600 });
  try {
    append("");
  } catch (error) {
    throw new Failure("invalid_argument", `Cannot write the log file: ${messageOf(error)}`, {
      instructions: "Give --log-file a path in a directory that exists and that you can write to.",
    });
  }
  return {
    write(level, message) {
      try {
        append(`${escapeControls(JSON.stringify({ time: new Date(), level, message }))}\n`);
      } catch {
        fallback.write(level, message);
      }
    },
    flush: fallback.flush,
  };
}
