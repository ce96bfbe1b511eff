import type { VNode } from "preact";
import { type Input, isFromNpm, labelOf, type PackageReference } from "../../api/package.ts";
import { packageRoutes } from "../../api/routes/packages.ts";
import type { Server } from "../../api/server.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { SwitchField } from "../forms/inputs.tsx";
import { toast } from "../ui/toasts.ts";
import { serverInput } from "./actions.ts";
import { answersTo } from "./add-package.ts";
import { InputField, Progress, SourceFields } from "./package-fields.tsx";
import { type FoundSource, inputsOf, usePackageSource } from "./package-source.ts";

interface UpgradeFormProps {
  server: Server;
  current: PackageReference;
  onClose(): void;
}

export function UpgradeForm({ server, current, onClose }: UpgradeFormProps): VNode {
  const form = useForm<Values>({ spec: isFromNpm(current) ? `${current.name}@latest` : "", rollback: false });
  const source = usePackageSource();
  const unanswered = (found: FoundSource): Input[] => inputsOf(found).filter(({ key }) => !server.userConfig?.[key]);

  const upgrade = async (draft: Values): Promise<void> => {
    if (source.activity) throw invalidField("file", "is still being sent.");
    if (source.found.listing) throw invalidField("file", "must be a bundle.");
    const found: FoundSource = draft.rollback ? {} : await source.complete(draft, server.command ?? undefined);
    const answers = answersTo(unanswered(found), draft);
    const body = {
      to: found.held?.package.integrity ?? "previous",
      program: found.held?.programs.find((name) => name === draft.program),
      userConfig: Object.keys(answers).length > 0 ? answers : undefined,
    };
    const { to, tools } = await source.during("Trying it beside the old one", (signal) =>
      send(packageRoutes.upgrade, { ...serverInput(server), body }, signal),
    );
    toast(`${server.name} runs ${labelOf(to)}`);
    const changes = tools.map(({ change, name }) => `${name} (${change})`);
    if (changes.length > 0) toast(`Tools that differ: ${changes.join(", ")}`, "warn");
    onClose();
  };
  return (
    <FormModal title={`Upgrade ${server.name}`} verb="Upgrade" form={form} onSubmit={upgrade} onClose={onClose}>
      <p>
        It runs <code>{labelOf(current)}</code>, and goes on doing so if the other version does not start.
      </p>
      <SwitchField name="rollback" label="Roll back" hint="Return to the version before, which the hub has kept." />
      {!form.values.rollback && <SourceFields source={source} />}
      {unanswered(source.found).map((input) => (
        <InputField key={input.key} input={input} />
      ))}
      {source.activity && <Progress {...source.activity} />}
    </FormModal>
  );
}
