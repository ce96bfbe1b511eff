import { serverTypes } from "../../../api/server-types/index.ts";

export const statusWords = ["disconnected", "connected"];

/** What a table shows for a server's numeric codes. */
export const serverLabels = {
  type: Object.fromEntries(Object.values(serverTypes).map(({ wireValue, name }) => [wireValue, name])),
  status: statusWords,
};
