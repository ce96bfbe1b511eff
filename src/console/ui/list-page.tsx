import type { ComponentChildren, FunctionComponent, VNode } from "preact";
import { navigate, useView } from "../data/view.ts";
import { Button } from "./button.tsx";
import type { IconName } from "./icon.tsx";
import { Listing, type ListingProps } from "./listing.tsx";
import { Page } from "./page.tsx";
import { Empty } from "./states.tsx";

interface ListPageProps<Row> extends Omit<ListingProps<Row>, "empty"> {
  title: string;
  within?: string;
  icon: IconName;
  /** What such a thing is for, shown while there is none. */
  about: string;
  addLabel?: string;
  /** Left out for a user who may not add one. */
  AddForm?: FunctionComponent<{ onClose(): void }>;
  children?: ComponentChildren;
}

/** A page that lists one kind of thing, and adds to it. */
export function ListPage<Row>(props: ListPageProps<Row>): VNode {
  const { title, within, icon, about, addLabel, AddForm, children, ...listing } = props;
  const { noun } = listing;
  const { add } = useView();
  const openForm = (): void => navigate({ add: noun });
  const addButton = AddForm && (
    <Button kind="primary" icon="add" onClick={openForm}>
      {addLabel ?? `Add ${noun}`}
    </Button>
  );
  const empty = (
    <Empty icon={icon} title={within ? `No ${noun}s in ${within}` : `No ${noun}s yet`} hint={about}>
      {AddForm ? <Button onClick={openForm}>Add the first one</Button> : <p>An editor of this folder can add one.</p>}
    </Empty>
  );
  return (
    <Page title={title} within={within} action={addButton}>
      <Listing {...listing} empty={empty} />
      {children}
      {add && AddForm && <AddForm onClose={() => navigate({ add: undefined })} />}
    </Page>
  );
}
