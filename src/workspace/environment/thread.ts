// Work on many files, done on a second thread. That enters through `main.ts`, since the executable has no other entry.

type Task = "walk" | "copy";
type Answer<Result> = { result: Result } | { error: object };

/** Settles only once the thread has stopped writing, also when it is aborted. */
export async function onThread<Result>(task: Task, question: unknown, signal: AbortSignal): Promise<Result> {
  signal.throwIfAborted();
  const thread = new Worker(Bun.main, { argv: [task, JSON.stringify(question)] });
  const stop = (): void => void thread.terminate();
  signal.addEventListener("abort", stop);
  try {
    const answer = await new Promise<Answer<Result>>((resolve, reject) => {
      thread.onmessage = ({ data }) => resolve(data);
      thread.onerror = ({ message }) => reject(new Error(message));
      thread.addEventListener("close", () => reject(signal.reason ?? new Error(`A ${task} ended early.`)));
    });
    signal.throwIfAborted();
    if ("error" in answer) throw Object.assign(new Error(), answer.error);
    return answer.result;
  } finally {
    signal.removeEventListener("abort", stop);
  }
}

/** What that thread does, given a way to load each task. */
export async function answer(
  tasks: Record<Task, () => Promise<(question: never) => unknown>>,
): Promise<void> {
  const [task, question] = process.argv.slice(-2) as [Task, string];
  try {
    postMessage({ result: await (await tasks[task]())(JSON.parse(question) as never) });
  } catch (error) {
    postMessage({ error: { ...(error as Error), message: (error as Error).message } });
  }
}
