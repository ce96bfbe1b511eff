import type { assetRoutes } from "../../../api/routes/assets.ts";
import { createAsset, deleteAsset, listAssets, updateAsset } from "../../folders/assets.ts";
import { applyQuery } from "../../store/odata.ts";
import type { Handlers } from "./handler.ts";

export const assets: Handlers<typeof assetRoutes> = {
  list: async ({ hub, folders, query }) => applyQuery(await listAssets(hub, await folders()), query),
  create: ({ hub, caller, folder, body }) => createAsset(hub, caller, folder(), body),
  update: ({ hub, caller, params, body }) => updateAsset(hub, caller, params.id, body),
  delete: ({ hub, caller, params }) => deleteAsset(hub, caller, params.id),
};
