import { handoff } from "../../features/handoff/handoff.ts";
import { handoffTermsText } from "../../render/handoff/terms.ts";
import { withConsent } from "../consent.ts";
import { replyToStart } from "../started.ts";
import type { Calls } from "../tool.ts";

export default {
  handoff: ({ text, ...options }, call) =>
    withConsent(
      options,
      handoffTermsText,
      async (askConsent) =>
        replyToStart(await handoff(text, { ...options, askConsent, onlyKnown: true }), call, options.wait),
      ({ conversation, worker }) => ({ agent: worker.agent, transcript: conversation.transcript }),
    ),
} satisfies Partial<Calls>;
