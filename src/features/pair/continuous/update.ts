import { ringBell } from "../../../store/bell.ts";
import { transaction } from "../../../store/database.ts";
import { type Continuous, consents } from "./state.ts";

/** Undefined when pairing was turned off meanwhile, which no late writer may undo. */
export function update(
  { project }: Pick<Continuous, "project">,
  patch: (state: Continuous) => Partial<Continuous>,
): Continuous | undefined {
  const next = transaction(() => {
    const state = consents.get(String(project));
    return state && consents.change(String(project), () => ({ ...state, ...patch(state) }));
  });
  ringBell();
  return next;
}

/** Names the pins that keep the pairing's trees. */
export function pinOwner({ project }: Pick<Continuous, "project">): string {
  return `pair-${project}`;
}
