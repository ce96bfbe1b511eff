import { SQL } from "bun";
import { Failure, type FailureCode } from "../../diagnostics/failure.ts";
import { deletedMeanwhile } from "./driver.ts";

interface Fault {
  /** Matches the SQLSTATE or, if the server sent none, Bun's code. */
  pattern: RegExp;
  code?: FailureCode;
  problem: string;
  instructions: string;
}

const faults: Fault[] = [
  { pattern: /^28/, problem: "refused the login", instructions: "Check the URL's user and password, and pg_hba.conf." },
  { pattern: /^3D000/, problem: "does not exist", instructions: "Create it, for example with createdb." },
  {
    pattern: /^(42501|3F000)/,
    problem: "does not let this user keep tables",
    instructions: "Make the user the database's owner.",
  },
  {
    pattern: /^42(P07|P01|703)/,
    problem: "holds tables that are not a hub's",
    instructions: "Give the hub a database of its own.",
  },
  { pattern: /^42704/, problem: "refused a setting", instructions: "Check what follows the ? in the URL." },
  { pattern: /^25006/, problem: "is read-only", instructions: "Point the URL at the primary. Nothing was changed." },
  { pattern: /^53/, problem: "is short of resources", instructions: "Check its disk, memory and max_connections." },
  { pattern: /^54000/, code: "too_large", problem: "cannot index so long a name", instructions: "Shorten it." },
  {
    pattern: /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED/,
    problem: "has a certificate from a CA that is not trusted here",
    instructions: "Add sslrootcert=<path of the CA's certificate> to the URL.",
  },
  {
    pattern: /ALTNAME|HOSTNAME_MISMATCH/,
    problem: "has a certificate for another name",
    instructions: "Use a host name that the certificate lists, or sslmode=verify-ca.",
  },
  {
    pattern: /^25P03/,
    code: "network_error",
    problem: "gave up a change because this replica stalled in the middle of it",
    instructions: "Try again. Nothing was changed.",
  },
  {
    pattern: /TLS|CERT|SSL/,
    problem: "cannot be reached over TLS",
    instructions: "Check sslmode and its certificate.",
  },
  {
    pattern: /^(08|57P|ERR_POSTGRES_.*(CONNECTION|TIMEOUT))/,
    code: "network_error",
    problem: "cannot be reached",
    instructions:
      "Check that PostgreSQL is running there, and try again. A change under way may or may not have been made.",
  },
];

export function writersAhead(): Failure {
  return new Failure("network_error", "This change waited too long for others that were ahead of it.", {
    instructions: "Try again. If it lasts, look for a replica that hangs in 'uip hub status'. Nothing was changed.",
  });
}

export function explainFault(error: unknown, location?: string): Failure | undefined {
  if (!(error instanceof SQL.PostgresError)) return undefined;
  if (error.errno === "23503") return deletedMeanwhile();
  if (error.errno === "55P03") return writersAhead();
  const fault = faults.find(({ pattern }) => pattern.test(error.errno ?? error.code));
  if (!fault) return undefined;
  const { code = "configuration_error", problem, instructions } = fault;
  const message = `The hub's database${location ? ` at ${location}` : ""} ${problem} (${error.message.replace(/\.$/, "")}).`;
  return new Failure(code, message, { instructions, cause: error });
}
