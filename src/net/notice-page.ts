const style = "font: 1.1rem system-ui; margin: 20vh auto; max-width: 32rem; padding: 1rem; text-align: center";

/** A web page with one message, shown at the end of a sign-in. */
export function noticePage(status: number, text: string): Response {
  const head = '<meta name="color-scheme" content="light dark"><meta name="viewport" content="width=device-width">';
  return new Response(
    `<!doctype html><html lang="en">${head}<title>uip</title><p style="${style}">${Bun.escapeHTML(text)}</p></html>`,
    {
      status,
      headers: {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'",
        "cache-control": "no-store",
        connection: "close",
      },
    },
  );
}
