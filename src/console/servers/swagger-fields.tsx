import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Server } from "../../api/server.ts";
import { decodeText } from "../../formats/text.ts";
import { defaultLimits, documentTooLarge } from "../../openapi/limits.ts";
import { asFailure } from "../data/http.ts";
import { useEnclosingForm } from "../forms/form.ts";
import { FileField, LinesField } from "../forms/inputs.tsx";
import { adviceFor } from "../ui/advice.ts";

export function DocumentField({ server }: { server?: Server }): VNode {
  const { values, set } = useEnclosingForm();
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string>();
  const drop = (why?: string): void => {
    if (input.current) input.current.value = "";
    set({ swaggerContent: undefined });
    setProblem(why);
  };
  // Forget the chosen file when a URL is typed or another type is picked, so it is never sent unnoticed.
  useLayoutEffect(() => void (values.swaggerUrl && drop()), [values.swaggerUrl]);
  useLayoutEffect(() => drop, []);

  const take = async (file: File | undefined): Promise<void> => {
    if (!file) return drop();
    try {
      set({ swaggerContent: await documentIn(file), swaggerUrl: "" });
      setProblem(undefined);
    } catch (error) {
      const failure = asFailure(error);
      drop(`${failure.message} ${adviceFor(failure)}`.trim());
    }
  };
  const hint =
    server && !server.swaggerUrl ? "Choose none to keep the stored document." : "JSON or YAML, in place of a URL.";
  return (
    <FileField
      name="swaggerContent"
      label="Document file"
      accept=".json,.yaml,.yml"
      {...{ hint, problem, input }}
      onChoose={take}
    />
  );
}

async function documentIn(file: File): Promise<string> {
  if (file.size > defaultLimits.maxDocumentBytes) throw documentTooLarge("The file", defaultLimits);
  const text = decodeText(new Uint8Array(await file.arrayBuffer()), "The file");
  if (!text) throw new Error("The file is empty.");
  return text;
}

export function FiltersField(): VNode {
  return (
    <LinesField
      name="filters"
      label="Filters"
      hint="One a line: tag:, path:, method: or operation: and a glob. ! excludes."
      placeholder="!method:delete"
    />
  );
}
