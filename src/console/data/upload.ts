import { fromProblem, isProblem } from "../../api/problem.ts";
import { type Route, type RouteReply, toWireRequest } from "../../api/route.ts";
import { proofHeader } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { session, tenantUrl } from "./session.ts";

/** Sends a file as a route's body. It uses XMLHttpRequest, since `fetch` does not say how much has been sent. */
export function upload<R extends Route>(
  route: R,
  file: File,
  signal: AbortSignal,
  onProgress: (fraction: number) => void,
): Promise<RouteReply<R>> {
  const { method, path } = toWireRequest<Route>(route, {});
  const request = new XMLHttpRequest();
  request.open(method, tenantUrl(path));
  request.setRequestHeader(proofHeader, session.value?.proof ?? "");
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  signal.addEventListener("abort", () => request.abort());
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      const { status, response } = request;
      if (status >= 200 && status < 300) return resolve(response);
      if (isProblem(response)) return reject(fromProblem(response));
      const cause = status ? `HTTP ${status}` : "the connection broke";
      reject(new Failure("network_error", `The upload failed: ${cause}.`, { instructions: "Choose the file again." }));
    };
    request.send(file);
  });
}
