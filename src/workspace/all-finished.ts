/** Like `Promise.all`, but nothing is still writing when a failure is cleaned up after. */
export async function allFinished<const T extends readonly unknown[]>(
  tasks: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
