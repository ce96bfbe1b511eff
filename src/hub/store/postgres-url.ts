import { invalidField } from "../../diagnostics/failure.ts";

interface DatabaseAddress {
  /** For messages; it holds no password. */
  location: string;
  options: Bun.SQL.PostgresOrMySQLOptions;
}

export function parseDatabaseUrl(typed: string): DatabaseAddress {
  const url = URL.parse(typed.trim());
  // A password with a bare / ? or # spills into the later parts, and would be shown with them.
  const hasSpilled = url && /@/.test(url.pathname + url.search + url.hash);
  if (!url || !/^postgres(?:ql)?:$/.test(url.protocol) || hasSpilled || !/^\/[^/%]+$/.test(url.pathname)) {
    throw invalidField(
      "The database URL",
      "must be like postgres://user:password@host:5432/database.",
      "Name the database, and percent-encode any of / ? # @ % in the password, and @ in a parameter.",
    );
  }
  // As in psql. Bun's own default is never to try TLS.
  if (!url.searchParams.has("sslmode")) url.searchParams.set("sslmode", process.env.PGSSLMODE || "prefer");
  return {
    location: `postgres://${url.host}${url.pathname}`,
    // Named apart, since Bun would let PGDATABASE override the URL.
    options: { url, database: url.pathname.slice(1), connection: { application_name: "uip" }, connectionTimeout: 5 },
  };
}
