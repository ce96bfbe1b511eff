import type { remote } from "../../../api/server-types/remote.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { credentialedFetch } from "../../connections/credentials.ts";
import { approveUrls } from "../../outbound/destination.ts";
import type { Destination } from "../../registry/registrations.ts";
import { refuseLoop } from "../loops.ts";
import type { ServerAdapter } from "./server-type.ts";

type Fields = FieldsOf<typeof remote>;

export default {
  async prepareSettings({ hub, caller, folderKey, fields, stored }) {
    // One that became a loop later can still be deactivated.
    if (fields.uri !== stored?.settings.uri) await refuseLoop(hub.store, { folderKey, slug: stored?.slug }, fields.uri);
    const before = stored && { ...stored.settings, urls: [stored.settings.uri] };
    const trustedHosts = await approveUrls(
      hub.store,
      caller.may("trustPrivateAddresses"),
      "uri",
      { ...fields, urls: [fields.uri] },
      before,
    );
    return { settings: { ...fields, trustedHosts } };
  },

  async upstreamSpec({ hub, server, caller }) {
    const { uri } = server.settings;
    await refuseLoop(hub.store, server, uri);
    return { via: "http", url: uri, ...(await credentialedFetch(hub, caller, server, server.settings, [uri])) };
  },
} satisfies ServerAdapter<Fields, Fields & Destination>;
