import type { assetRoutes } from "../../../api/routes/assets.ts";
import { createAsset, deleteAsset, listAssets, updateAsset } from "../../folders/assets.ts";
import { applyQuery } from "../../store/odata.ts";
import type { Handlers } from "./handler.ts";

export const assets: Handlers<typeof assetRoutes> = {
  list: async ({ store, folders, query }) => applyQuery(await listAssets(store, await folders()), query),
  create: ({ store, caller, folder, body }) => createAsset(store, caller, folder(), body),
  update: ({ store, caller, params, body }) => updateAsset(store, caller, params.id, body),
  delete: ({ store, caller, params }) => deleteAsset(store, caller, params.id),
};
