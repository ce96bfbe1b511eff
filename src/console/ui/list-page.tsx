import type { ComponentChildren, FunctionComponent, VNode } from "preact";
import { useKept } from "../data/unsaved.ts";
import { linkTo, navigate, replaceView, useView } from "../data/view.ts";
import { Button } from "./button.tsx";
import { plural } from "./format.ts";
import type { IconName } from "./icon.tsx";
import { Listing, type ListingProps } from "./listing.tsx";
import { Page } from "./page.tsx";
import { Empty } from "./states.tsx";

type EditForm<Row> = FunctionComponent<{ row: Row; onClose(): void }>;

interface ListPageProps<Row> extends Omit<ListingProps<Row>, "empty"> {
  title: string;
  within?: string;
  icon: IconName;
  /** What such a thing is for, shown while there is none. */
  about: string;
  addLabel?: string;
  /** Whom to name to a user who may not add one. Null if nobody does. */
  whoAdds?: string | null;
  /** Left out for a user who may not add one. */
  AddForm?: FunctionComponent<{ onClose(): void }>;
  /** Opens from a row, whose key the view then holds as `open`. */
  EditForm?: EditForm<Row>;
  children?: ComponentChildren;
}

/** A page that lists one kind of thing, and adds to it. */
export function ListPage<Row>(props: ListPageProps<Row>): VNode {
  const { title, within, icon, about, addLabel, whoAdds, AddForm, EditForm, children, ...listing } = props;
  const { noun, loaded, keyOf } = listing;
  const { add, open } = useView();
  const opened = loaded.value?.find((row, index) => String(keyOf(row, index)) === open);
  const linkOf = EditForm && ((row: Row): string => linkTo({ open: String(keyOf(row, 0)) }));
  const openForm = (): void => navigate({ add: noun });
  const addButton = AddForm && (
    <Button kind="primary" icon="add" onClick={openForm}>
      {addLabel ?? `Add ${noun}`}
    </Button>
  );
  const empty = (
    <Empty icon={icon} title={within ? `No ${plural(noun)} in ${within}` : `No ${plural(noun)} yet`} hint={about}>
      {AddForm ? (
        <Button onClick={openForm}>Add the first one</Button>
      ) : (
        whoAdds !== null && <p>{whoAdds ?? "An editor of this folder"} can add one.</p>
      )}
    </Empty>
  );
  return (
    <Page title={title} within={within} action={addButton}>
      <Listing linkOf={linkOf} {...listing} empty={empty} />
      {children}
      {add && AddForm && <AddForm onClose={() => replaceView({ add: undefined, name: undefined, user: undefined })} />}
      {open && EditForm && <Editing key={open} row={opened} Form={EditForm} />}
    </Page>
  );
}

function Editing<Row>({ row, Form }: { row?: Row; Form: EditForm<Row> }): VNode | null {
  const kept = useKept(row);
  return kept ? <Form row={kept} onClose={() => replaceView({ open: undefined })} /> : null;
}
