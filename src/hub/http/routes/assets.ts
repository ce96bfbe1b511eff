import type { assetRoutes } from "../../../api/routes/assets.ts";
import { usesOfAsset } from "../../folders/asset-uses.ts";
import { createAsset, deleteAsset, listAssets, updateAsset } from "../../folders/assets.ts";
import { mapPaced } from "../../store/store.ts";
import type { Handlers } from "./handler.ts";
import { ifMatchOf } from "./handler.ts";

export const assets: Handlers<typeof assetRoutes> = {
  async list({ store, folders, query }) {
    const page = await listAssets(store, await folders(), query);
    const withUses = await mapPaced(page.value, async (asset) => ({
      ...asset,
      UsedBy: await usesOfAsset(store, asset.FolderKey ?? "", asset.Name),
    }));
    return { ...page, value: withUses };
  },
  create: ({ store, caller, folder, body }) => createAsset(store, caller, folder(), body),
  update: ({ store, caller, params, body, request }) => updateAsset(store, caller, params.id, body, ifMatchOf(request)),
  delete: ({ store, caller, params }) => deleteAsset(store, caller, params.id),
};
