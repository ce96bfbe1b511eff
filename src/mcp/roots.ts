import { type Call, unsupported } from "./exchange.ts";

/** A call that keeps its caller's roots from the server: it is not told of them, and is given none if it asks. */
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
    ask: async (question) => (question.method === "roots/list" ? unsupported(question.method) : call.ask(question)),
  };
}
