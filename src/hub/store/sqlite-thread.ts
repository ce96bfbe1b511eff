import { Database, type SQLQueryBindings } from "bun:sqlite";
import { serveTasks } from "../../children/threads.ts";

export interface SlowStatement {
  path: string;
  sql: string;
  parameters: readonly unknown[];
}

// A connection for each statement, so that an idle thread keeps no file open.
serveTasks(({ path, sql, parameters }: SlowStatement) => {
  using database = new Database(path, { readwrite: true, create: false });
  database.run("pragma busy_timeout = 15000; pragma synchronous = full");
  using statement = database.prepare(sql);
  return statement.all(...(parameters as SQLQueryBindings[]));
});
