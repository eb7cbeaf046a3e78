import { type AgentDefinition, UP_TO_XHIGH } from "../definition.ts";

const SET_KEY = "Set XAI_API_KEY to a key from https://console.x.ai";

export const xai: AgentDefinition = {
  label: "xAI API",
  vendor: "xai",
  harness: "xai-api",
  defaultModel: null,
  efforts: UP_TO_XHIGH,
  capabilities: { writes: false, reads: "nothing", readOnlyMcp: false },
  variables: { own: /^(XAI|GROK)_/, key: "XAI_API_KEY" },
  program: null,
  routing: null,
  install: SET_KEY,
  signIn: SET_KEY,
  listModels: 'curl https://api.x.ai/v1/models -H "Authorization: Bearer $XAI_API_KEY"',
  load: async () => (await import("./run-xai.ts")).runXai,
};
