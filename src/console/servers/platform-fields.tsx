import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { platformRoutes } from "../../api/routes/platform.ts";
import { send } from "../data/api.ts";
import { useLoad, useRoute } from "../data/use-load.ts";
import { useEnclosingForm, useValue } from "../forms/form.ts";
import { Checklist, SelectField, SwitchField } from "../forms/inputs.tsx";

export function ServiceField(): VNode {
  const { value: services = [], failure } = useRoute(platformRoutes.services, {});
  const [service, setService] = useValue<string>("serviceName");
  useLayoutEffect(() => {
    if (!service && services[0]) setService(services[0].serviceName);
  });
  const options = services.map(({ serviceName, displayName }) => [serviceName, displayName] as const);
  return <SelectField name="serviceName" label="Service" options={options} problem={failure?.message} isRequired />;
}

export function AllToolsField(): VNode {
  const { values, set } = useEnclosingForm();
  useLayoutEffect(() => {
    if (values.useAllTools) set({ selectedToolNames: [] });
  }, [values.useAllTools]);
  return <SwitchField name="useAllTools" label="Serve every tool" hint="Those that later versions add, too." />;
}

export function SelectedToolsField(): VNode | null {
  const [service = ""] = useValue<string>("serviceName");
  const [usesAll] = useValue<boolean>("useAllTools");
  const [chosen = [], choose] = useValue<string[]>("selectedToolNames");
  const tools = useLoad(service, async () => (service ? send(platformRoutes.tools, { params: { service } }) : []));
  if (usesAll) return null;
  const choices = (tools.value ?? []).map(({ name, description }) => ({ value: name, title: name, description }));
  return (
    <Checklist
      name="selectedToolNames"
      label="Tools"
      problem={tools.failure?.message}
      choices={choices}
      chosen={chosen}
      onChange={choose}
    />
  );
}
