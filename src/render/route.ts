import { lines } from "../text/layout.ts";
import { oneLine } from "../text/printable.ts";

type Fact = "host" | "agent" | "harness" | "effort" | "requested_model" | "observed_model";

/** The way to an agent, with what was asked for beside what ran. */
export function routeText(facts: Partial<Record<Fact, unknown>>): string {
  const show = (fact: Fact, otherwise = "default"): string => oneLine(String(facts[fact] ?? otherwise), 40);
  return lines(
    `Route: host ${show("host")}, agent ${show("agent")}, harness ${show("harness")}, effort ${show("effort")}`,
    `Model: requested ${show("requested_model")}, observed ${show("observed_model", "none")}`,
  );
}
