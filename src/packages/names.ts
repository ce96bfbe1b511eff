import { Failure } from "../diagnostics/failure.ts";

export interface NpmSpec {
  name: string;
  /** A version, a range or a tag. */
  wanted: string;
}

/** Only what a registry serves: a package manager would also take a path, a URL or a Git repository. */
export function parseNpmSpec(spec: string): NpmSpec {
  const [, name, wanted = "latest"] =
    /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@([\w~^<>=*][\w.+~^<>=*| -]*))?$/.exec(spec.trim()) ?? [];
  if (name && !/\.(?:tgz|tar|tar\.gz)$/.test(spec.trim())) return { name, wanted };
  throw new Failure("invalid_argument", `'${spec}' is not the name of an npm package.`, {
    instructions: "Write it as name, @scope/name or name@version.",
  });
}

const filler = /^(?:mcp|server|www|api)$/i;

/** A short name for a server: `@modelcontextprotocol/server-memory` gives `memory`, and `@playwright/mcp` `playwright`. */
export function shortName(name: string): string {
  const shortened = name.split("/").map((part) =>
    part
      .split(/[^A-Za-z\d]+/)
      .filter((word) => word && !filler.test(word))
      .join("-"),
  );
  return (shortened.findLast((part) => part.length >= 3) ?? `${shortened.at(-1) || "new"}-server`).slice(0, 50);
}

/** `https://mcp.linear.app/mcp` gives `linear`. */
export function nameForUrl({ hostname, port }: URL): string {
  const isAddress = /^[\d.]+$|:/.test(hostname);
  if (isAddress || !hostname.includes(".")) return shortName(`${hostname}-${port}`);
  return shortName(hostname.replace(/\.[^.]+$/, ""));
}

/** A package's description, as one line that a server's can hold. */
export function summaryOf(description: string | null | undefined): string {
  return (description ?? "")
    .replace(/\p{Cc}\[[\d;]*m/gu, "")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .slice(0, 500)
    .toWellFormed();
}
