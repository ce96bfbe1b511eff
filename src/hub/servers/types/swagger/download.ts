import { Failure } from "../../../../diagnostics/failure.ts";
import { readCapped } from "../../../../net/capped.ts";
import type { Fetch } from "../../../../net/fetch.ts";
import { bundle } from "../../../../openapi/bundle.ts";
import type { DocumentLimits } from "../../../../openapi/limits.ts";
import type { parseDocument } from "../../../../openapi/parse.ts";
import type { Node } from "../../../../openapi/tree.ts";

interface Download {
  url: string;
  anonymous: Fetch;
  /** With the server's headers; absent if it has none. */
  credentialed?: () => Promise<Fetch>;
  limits: DocumentLimits;
  parse: typeof parseDocument;
}

const timeoutSeconds = 120;
const headers = { accept: "application/json, application/yaml, */*;q=0.5" };

/** The document at a URL, with what it refers to at its own origin. `documentUrl` is where redirects led. */
export async function downloadDocument(download: Download): Promise<{ document: Node; documentUrl: string }> {
  const home = new URL(download.url);
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);

  // The headers are for the API, and the document is often hosted elsewhere. So they are sent only after a 401 or 403
  // from the document's origin.
  const get = async (url: URL, redirect: RequestRedirect): Promise<Response> => {
    const response = await download.anonymous(url, { headers, signal, redirect });
    const isAsked = [401, 403].includes(response.status) && new URL(response.url || url).origin === home.origin;
    if (!isAsked || !download.credentialed) return response;
    await response.body?.cancel();
    return (await download.credentialed())(url, { headers, signal, redirect });
  };

  const textOf = async (response: Response): Promise<string> =>
    new TextDecoder().decode(await readCapped(response, download.limits.maxDocumentBytes, "The OpenAPI document"));

  try {
    const response = await get(home, "follow");
    if (!response.ok) throw await refusal(response, `The document's URL at ${home.host}`);
    const location = new URL(response.url || home);
    const load = async (file: URL): Promise<string> => {
      if (file.origin !== location.origin)
        throw new Failure("permission_denied", "It is not at the document's origin.");
      if (file.origin === home.origin) Object.assign(file, { username: home.username, password: home.password });
      const reply = await get(file, "manual");
      if (reply.ok) return textOf(reply);
      throw await refusal(reply, `${file.pathname}, which the document refers to,`);
    };
    const source = { text: await textOf(response), name: `The document at ${location.host}`, location };
    return { document: await bundle(source, load, download.limits, download.parse), documentUrl: location.href };
  } catch (error) {
    if (error !== signal.reason) throw error;
    throw new Failure("timeout", `${home.host} did not send the document within ${timeoutSeconds} seconds.`, {
      action: { kind: "fill-in", fields: ["swaggerContent"] },
      instructions: "Try again, or download it and give it with --spec-file.",
    });
  }
}

async function refusal({ status, body }: Response, what: string): Promise<Failure> {
  await body?.cancel();
  const wantsCredentials = status === 401 || status === 403;
  const isLasting = status < 400 || status === 404 || status === 410;
  return new Failure(isLasting ? "invalid_argument" : "upstream_failed", `${what} answered HTTP ${status}.`, {
    action: { kind: "fill-in", fields: [wantsCredentials ? "headers" : "swaggerUrl", "swaggerContent"] },
    instructions: wantsCredentials
      ? "Give the credentials that it wants with --header, or download it and give it with --spec-file."
      : "Check the URL, or download the document and give it with --spec-file.",
  });
}
