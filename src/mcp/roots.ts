import { type Call, unsupported } from "./exchange.ts";

/** Hides the caller's roots from the server: the capability is removed, and `roots/list` gets none. */
export function withoutRoots(call: Call): Call {
  const { client, params } = call;
  const answers = params.get("inputResponses");
  if (!answers && !client.capabilities.get("roots")) return call;
  const emptied = [...(answers?.members ?? [])].flatMap(([key, answer]) =>
    answer.get("roots") ? [[key, { roots: [] }]] : [],
  );
  return {
    ...call,
    client: { ...client, capabilities: client.capabilities.with({ roots: undefined }) },
    params: answers ? params.with({ inputResponses: answers.with(Object.fromEntries(emptied)) }) : params,
    ask: async (inputRequest) =>
      inputRequest.method === "roots/list" ? unsupported(inputRequest.method) : call.ask(inputRequest),
  };
}
