/** Everything that decides how a child starts. */
export interface Launch {
  command: string;
  args: string[];
  /** Added to a short base of path, home, locale, temp, proxy and CA settings. */
  env: Record<string, string>;
  cwd?: string;
  /** Values to scrub from the stderr that is kept. */
  secrets?: string[];
}
