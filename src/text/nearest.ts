/** The candidate that `word` is most likely a slip for, if any is close enough. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const [best] = candidates
    .map((name) => ({ name, cost: name.startsWith(word) ? 1 : editDistance(word.slice(0, 64), name) }))
    .filter(({ name, cost }) => cost <= Math.max(2, name.length / 3) && cost < word.length)
    .sort((a, b) => a.cost - b.cost);
  return best?.name;
}

function editDistance(from: string, to: string): number {
  let previous = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (const [row, letter] of [...from].entries()) {
    const current = [row + 1];
    for (const [column, other] of [...to].entries()) {
      const substitute = (previous[column] ?? 0) + (letter === other ? 0 : 1);
      current.push(Math.min(substitute, (previous[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    previous = current;
  }
  return previous.at(-1) ?? 0;
}
