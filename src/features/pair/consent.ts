import type { Route } from "../ask/kind.ts";
import { type Account, type AskConsent as Ask, accountOf, requireConsent } from "../consent.ts";

export type AskConsent = Ask<Terms>;

export interface Terms {
  route: Route;
  scope:
    | { continuous: true; include: string[]; ignore: string[] }
    | { continuous: false; include: string[]; files: string[]; notes: string[] };
  account: Account;
}

/** Comes before anything is written or sent, so that a no leaves no trace. */
export async function agreeToPairing(route: Route, scope: Terms["scope"], ask: AskConsent): Promise<void> {
  await requireConsent(ask, { route, scope, account: await accountOf(route.worker) });
}
