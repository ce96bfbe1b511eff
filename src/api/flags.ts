/** How a value is spelled on the command line. Server types declare theirs beside their schema. */
export interface Flag {
  type: "positional" | "string" | "integer" | "boolean" | "enum";
  description: string;
  /** One letter. */
  alias?: string;
  /** What help shows for the value: `--uri <url>`. */
  valueHint?: string;
  /** The values of an enum, or of a positional that has a fixed set. */
  options?: readonly string[];
  /** A flag that may repeat, or a last positional that takes the rest, words after `--` included. */
  multiple?: boolean;
  required?: boolean;
  default?: string | number | boolean;
  /** A boolean that `--no-<name>` sets to false. */
  negatable?: boolean;
  min?: number;
  max?: number;
  /** The payload field that it sets, where that is not its own name in camel case. Messages then name the flag. */
  field?: string;
  /** Accepted, but left out of help. */
  hidden?: boolean;
}

export type Flags = Record<string, Flag>;

/** What parsing yields for a declaration. A flag that was not given, and has no default, is undefined. */
export type FlagValues<Declared extends Flags> = {
  -readonly [Name in keyof Declared]: Declared[Name] extends { required: true } | { default: unknown }
    ? Value<Declared[Name]>
    : Value<Declared[Name]> | undefined;
};

type Value<F extends Flag> = F extends { multiple: true } ? Scalar<F>[] : Scalar<F>;

type Scalar<F extends Flag> = F extends { options: readonly (infer Option)[] }
  ? Option
  : F["type"] extends "boolean"
    ? boolean
    : F["type"] extends "integer"
      ? number
      : string;
