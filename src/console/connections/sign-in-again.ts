import { connectionRoutes, type SignIn } from "../../api/routes/connections.ts";
import { send } from "../data/api.ts";
import { Store } from "../data/store.ts";

/** The sign-in that `RepeatedSignIn` shows. */
export const repeatedSignIn = new Store<SignIn | undefined>(undefined);

export async function signInAgain(id: string): Promise<void> {
  repeatedSignIn.set(await send(connectionRoutes.signInAgain, { params: { id }, body: {} }));
}
