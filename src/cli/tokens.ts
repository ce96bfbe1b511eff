// Splits arguments as `parseArgs` of node:util does when it is not strict. Loading that module takes a tenth of the
// time of a short command.

export interface OptionToken {
  kind: "option";
  /** Of the argument in which it stands. */
  index: number;
  /** With its dashes. */
  written: string;
  value?: string;
  /** The value is part of the same argument. */
  isInline: boolean;
}

type Token = OptionToken | { kind: "positional"; index: number; value: string } | { kind: "end"; index: number };

/** An option that takes a value takes the next argument, whatever that looks like. */
export function* tokenize(args: string[], takesValue: (written: string) => boolean): Generator<Token> {
  let hasEnded = false;
  const entries = args.entries();
  for (const [index, arg] of entries) {
    if (hasEnded || arg === "-" || !arg.startsWith("-")) yield { kind: "positional", index, value: arg };
    else if (arg === "--") {
      hasEnded = true;
      yield { kind: "end", index };
    } else {
      for (const [written, inline] of optionsIn(arg, takesValue)) {
        const value = inline ?? (takesValue(written) ? entries.next().value?.[1] : undefined);
        yield { kind: "option", index, written, value, isInline: inline !== undefined };
      }
    }
  }
}

/** `--name=value` is one option. `-abc` is three, unless one takes the rest as its value. */
function optionsIn(arg: string, takesValue: (written: string) => boolean): [written: string, inline?: string][] {
  if (arg.startsWith("--")) {
    const equals = arg.indexOf("=", 3);
    return [equals < 0 ? [arg] : [arg.slice(0, equals), arg.slice(equals + 1)]];
  }
  const options: [string, string?][] = [];
  for (let at = 1; at < arg.length; at++) {
    const written = `-${arg[at]}`;
    if (takesValue(written)) return [...options, [written, arg.slice(at + 1) || undefined]];
    options.push([written]);
  }
  return options;
}
