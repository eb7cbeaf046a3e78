import { ClaudorError } from "../errors.ts";
import { readTask, type Work } from "../jobs/run.ts";
import { takeTurn } from "../jobs/take-turn.ts";

export const askWork: Work = async (run) => {
  const { answer } = await takeTurn(run, readTask(run.job));
  if (answer.trim() === "")
    throw new ClaudorError("no_result", "The agent gave no answer.", { fix: "Ask again." });
  run.report({ follow_up: `claudor ask "your question" --session ${run.job.id}` });
};
