import type { VNode } from "preact";
import { type Process, processRoutes } from "../../api/routes/processes.ts";
import { useRows } from "../data/use-load.ts";
import { linkTo, useView } from "../data/view.ts";
import { useFolder, useWorkspace } from "../data/workspace.ts";
import { Tag } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import type { Column } from "../ui/table.tsx";
import { categoryTitle, ProcessForm } from "./process-form.tsx";
import { ProcessPanel } from "./process-panel.tsx";

const columns: Column<Process>[] = [
  { title: "Name", cell: ({ Name }) => Name },
  { title: "Category", width: "12em", cell: (process) => <Tag>{categoryTitle(process)}</Tag> },
  {
    title: "Description",
    width: "50%",
    kind: "minor",
    cell: ({ Description }) => <span class="muted">{Description}</span>,
  },
];

export function ProcessesPage(): VNode {
  const { folderKey, folderName } = useFolder();
  const { me } = useWorkspace();
  const { open } = useView();
  const processes = useRows(processRoutes.list, { folderKey });
  return (
    <ListPage
      title="Processes"
      within={folderName}
      noun="process"
      icon="flow"
      about="A process is a program on the hub's machine. Each run is a job, and a server can offer it as a tool."
      whoAdds="An admin of this hub"
      loaded={processes}
      columns={columns}
      keyOf={({ Key }) => Key}
      linkOf={({ Key }) => linkTo({ open: Key })}
      textOf={(process) => [process.Name, process.Description, categoryTitle(process)]}
      AddForm={me.isAdmin ? ProcessForm : undefined}
    >
      {open && processes.value && <ProcessPanel key={open} found={processes.value.find(({ Key }) => Key === open)} />}
    </ListPage>
  );
}
