import { readBody } from "../../mcp/body.ts";
import type { Limits } from "../../mcp/message.ts";

/** The replica that holds what an MCP request continues: its session, or a call that waits for the caller's input. */
export async function holderOf(request: Request, limits: Limits): Promise<string | undefined> {
  const handle = request.headers.get("mcp-session-id") ?? (await requestStateIn(request, limits));
  return typeof handle === "string" ? /^([\da-f]{8})\./.exec(handle)?.[1] : undefined;
}

async function requestStateIn(request: Request, limits: Limits): Promise<unknown> {
  try {
    const body = await readBody(request.clone(), limits);
    return body.includes('"requestState"') ? JSON.parse(body).params?.requestState : undefined;
  } catch {
    // The gateway tells the caller what is wrong with it.
    return undefined;
  }
}
