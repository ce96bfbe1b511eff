const style = "font: 1.1rem system-ui; margin: 20vh auto; max-width: 32rem; padding: 1rem; text-align: center";

/** A web page with one message, and perhaps a link to go on by, shown during a sign-in. */
export function noticePage(status: number, text: string, link?: { text: string; href: string }): Response {
  const next = link ? `<br><br><a href="${Bun.escapeHTML(link.href)}">${Bun.escapeHTML(link.text)}</a>` : "";
  const head = '<meta name="color-scheme" content="light dark"><meta name="viewport" content="width=device-width">';
  return new Response(
    `<!doctype html><html lang="en">${head}<title>uip</title><p style="${style}">${Bun.escapeHTML(text)}${next}</p></html>`,
    {
      status,
      headers: {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
        "referrer-policy": "no-referrer",
        "cache-control": "no-store",
        connection: "close",
      },
    },
  );
}
