import type { Tool } from "./tool.ts";
import { jobTools } from "./tools/jobs.ts";
import { loopTools } from "./tools/loop.ts";
import { pairTools } from "./tools/pair.ts";

/** By name, in the order that hosts list them. */
export const TOOLS: Record<string, Tool> = {
  ...jobTools,
  ...loopTools,
  ...pairTools,
};
