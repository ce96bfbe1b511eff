/** Asks the desktop to show a web page. It may have no browser, so callers print the URL as well. */
export function openBrowser(url: URL): void {
  // The URL may come from another party's metadata, and the opener would run other schemes as programs.
  if (!/^https?:$/.test(url.protocol)) return;
  const [program, ...args] = opener();
  if (!Bun.which(program, { PATH: process.env.PATH })) return;
  Bun.spawn([program, ...args, url.href], {
    env: process.env,
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  }).unref();
}

function opener(): [string, ...string[]] {
  if (process.env.BROWSER) return [process.env.BROWSER];
  // Not `start`: cmd.exe would treat the URL's & as a command separator.
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  return [process.platform === "darwin" ? "open" : "xdg-open"];
}
