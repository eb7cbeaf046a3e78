import { useRealAgent } from "../support/real-agents.ts";
import { type Client, scriptedModel } from "../support/scripted-model.ts";
import { bench } from "./bench.ts";

/** A bench whose agent is the real one, on a scripted model. */
export function realBench(agent: Client) {
  const base = bench(agent);
  const model = scriptedModel();
  Object.assign(process.env, useRealAgent(agent, { home: base.home, binDir: base.binDir, model }));
  return {
    ...base,
    ...model,
    [Symbol.dispose]() {
      model[Symbol.dispose]();
      base[Symbol.dispose]();
    },
  };
}

export const READ_ONLY = { access: { level: "read-only" } } as const;
export const ALLOW_ALL = { access: { level: "all" } } as const;
export const TRICKY_PROMPT = `/clear --allow-all @secret.txt "$(id)" \`id\` 'é' 🙂\r\n\tend`;
export const SCHEMA = {
  type: "object",
  properties: { verdict: { type: "string" } },
  required: ["verdict"],
  additionalProperties: false,
};
