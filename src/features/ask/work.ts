import { ClaudorError } from "../../errors.ts";
import { type JobRunner, readTask } from "../../jobs/run/context.ts";
import { takeTurn } from "../../jobs/run/take-turn.ts";

export const askWork: JobRunner<"ask"> = async (run) => {
  const { answer } = await takeTurn(run, readTask(run.job));
  if (answer.trim() === "")
    throw new ClaudorError("no_result", "The agent gave no answer.", { fix: "Ask again." });
  run.report({ follow_up: { op: "ask", example: "your question", session: run.job.id } });
};
