import type { ComponentChildren, VNode } from "preact";
import { joinArguments } from "../../api/arguments.ts";
import { jobRoutes } from "../../api/routes/jobs.ts";
import { categoryOf, type Process, processRoutes } from "../../api/routes/processes.ts";
import { removalRoutes } from "../../api/routes/removals.ts";
import { exactJsonIn } from "../../formats/json.ts";
import { send } from "../data/api.ts";
import { useKept } from "../data/unsaved.ts";
import { linkToPage, navigate, replaceView, useView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { PairList } from "../forms/pairs-field.tsx";
import { confinementFacts } from "../servers/details-tab.tsx";
import { ArgumentsForm } from "../tools/arguments-form.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { indented } from "../ui/format.ts";
import { Facts, Tag } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import { Empty } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { categoryTitle, ProcessForm } from "./process-form.tsx";

const close = (): void => navigate({ open: undefined, tab: undefined, edit: undefined });

const tabs: [string, string][] = [
  ["start", "Start"],
  ["details", "Details"],
];

export function ProcessPanel({ found }: { found?: Process }): VNode {
  const process = useKept(found);
  const { me } = useWorkspace();
  const view = useView();
  if (!process) {
    return (
      <Modal shape="drawer" title="Process" onClose={close}>
        <Empty icon="flow" title="This process is not there" hint="It has been removed, or is in another folder." />
      </Modal>
    );
  }
  const isJob = categoryOf(process) !== "mcp-server";
  const tab = isJob && view.tab !== "details" ? "start" : "details";
  return (
    <Modal shape="drawer" title={process.Name} aside={<Tag>{categoryTitle(process)}</Tag>} onClose={close}>
      {isJob && <Tabs label="Parts of the process" tabs={tabs} current={tab} viewOf={(id) => ({ tab: id })} />}
      <div class="sheet-body">
        {process.Description && <p class="muted prose">{process.Description}</p>}
        {tab === "start" ? (
          <StartJob key={process.Arguments?.Input} process={process} />
        ) : (
          <Details process={process} isJob={isJob} />
        )}
      </div>
      {me.isAdmin && <Actions process={process} />}
    </Modal>
  );
}

function StartJob({ process: { Key, FolderKey, Arguments } }: { process: Process }): VNode {
  const start = async (json: string): Promise<void> => {
    const body = { startInfo: { ReleaseKey: Key, InputArguments: json } };
    const { value } = await send(jobRoutes.start, { folderKey: FolderKey, body });
    location.assign(linkToPage("jobs", { open: value[0]?.Key }));
  };
  if (useWorkspace().folder?.Role === "reader")
    return <Empty icon="lock" title="A reader cannot start jobs" hint="Ask an admin for the user role." />;
  return <ArgumentsForm id={Key} inputSchema={Arguments?.Input} verb="Start job" onRun={start} />;
}

function Details({ process, isJob }: { process: Process; isJob: boolean }): VNode {
  // The user role is shown no definition.
  const definition: Partial<Process["Definition"]> = process.Definition ?? {};
  const { command, arguments: args = [], environmentVariables: variables = {}, cwd, timeoutSeconds } = definition;

  const code = (text: string | undefined): ComponentChildren => text && <code>{text}</code>;
  const schema = (title: string, json: string | undefined): ComponentChildren =>
    json && (
      <details>
        <summary>{title}</summary>
        <Code text={indented(exactJsonIn(json))} what="schema" />
      </details>
    );
  const facts = {
    Key: code(process.Key),
    Command: code(command),
    Arguments: code(joinArguments([args].flat())),
    Variables: Object.keys(variables).length > 0 && <PairList json={JSON.stringify(variables)} />,
    "Working directory": code(cwd),
    ...confinementFacts(process.Confined, definition),
    Timeout: isJob && timeoutSeconds && `${timeoutSeconds.toLocaleString()} s`,
    Jobs: isJob && <a href={linkToPage("jobs", { process: process.Key })}>See this process's jobs</a>,
  };
  return (
    <>
      <Facts facts={facts} />
      {schema("Input schema", process.Arguments?.Input)}
      {schema("Output schema", process.Arguments?.Output)}
    </>
  );
}

function Actions({ process }: { process: Process }): VNode {
  const { edit } = useView();
  const target = { params: { key: process.Key } };
  return (
    <div class="sheet-foot">
      <RemoveButton
        showsText
        name={process.Name}
        consequence="Its command and variables are erased, and servers that offer all of this folder's processes lose its tool."
        preview={() => send(removalRoutes.process, target)}
        remove={() => send(processRoutes.delete, target).then(close)}
      />
      <Button icon="edit" onClick={() => navigate({ edit: "process" })}>
        Edit
      </Button>
      {edit && <ProcessForm process={process} onClose={() => replaceView({ edit: undefined })} />}
    </div>
  );
}
