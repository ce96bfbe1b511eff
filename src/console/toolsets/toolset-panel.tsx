import type { VNode } from "preact";
import { removalRoutes } from "../../api/routes/removals.ts";
import { toolsetRoutes } from "../../api/routes/toolsets.ts";
import type { Toolset } from "../../api/toolset.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { Facts, Time } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import { WhenLoaded } from "../ui/states.tsx";
import { OfferDetails } from "./offer.tsx";
import { ToolsetForm } from "./toolset-form.tsx";

const close = (): void => navigate({ open: undefined, edit: undefined, client: undefined });

export function FolderPanel({ title }: { title: string }): VNode {
  const { folderKey } = useFolder();
  return (
    <Modal shape="drawer" title={title} onClose={close}>
      <WhenLoaded loaded={useRoute(toolsetRoutes.folder, { folderKey })}>
        {(offer) => (
          <div class="sheet-body">
            <OfferDetails offer={offer} folderKey={folderKey} />
          </div>
        )}
      </WhenLoaded>
    </Modal>
  );
}

export function ToolsetPanel({ slug }: { slug: string }): VNode {
  const { folderKey, canEdit } = useFolder();
  return (
    <Modal shape="drawer" title={slug} onClose={close}>
      <WhenLoaded loaded={useRoute(toolsetRoutes.get, { folderKey, params: { slug } })}>
        {(toolset) => (
          <>
            <Details toolset={toolset} />
            {canEdit && <Actions toolset={toolset} />}
          </>
        )}
      </WhenLoaded>
    </Modal>
  );
}

function Details({ toolset }: { toolset: Toolset }): VNode {
  const { description, include, exclude, folderKey, slug } = toolset;
  const facts = {
    Includes: include.length > 0 ? <code>{include.join(", ")}</code> : "Every tool",
    Excludes: exclude.length > 0 ? <code>{exclude.join(", ")}</code> : undefined,
    Added: <Time at={toolset.createdAt} />,
  };
  return (
    <div class="sheet-body">
      {description && <p class="muted">{description}</p>}
      <OfferDetails offer={toolset} folderKey={folderKey} slug={slug} />
      <Facts facts={facts} />
    </div>
  );
}

function Actions({ toolset }: { toolset: Toolset }): VNode {
  const { edit } = useView();
  const { folderKey, slug } = toolset;
  return (
    <div class="sheet-foot">
      <RemoveButton
        showsText
        name={slug}
        consequence={`Its URL, which ends in /${slug}, stops working. Its servers stay.`}
        preview={() => send(removalRoutes.toolset, { folderKey, params: { slug } })}
        remove={() => send(toolsetRoutes.delete, { folderKey, params: { slug } }).then(close)}
      />
      <Button kind="primary" icon="edit" onClick={() => navigate({ edit: "toolset" })}>
        Edit
      </Button>
      {edit && <ToolsetForm toolset={toolset} onClose={() => replaceView({ edit: undefined })} />}
    </div>
  );
}
