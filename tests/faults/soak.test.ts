import { expect, test } from "bun:test";
import { soak } from "../../scripts/soak.ts";

test("a short soak with random kills and cancels loses and leaks nothing", async () => {
  const { problems, endings } = await soak({ jobs: 40, seed: 1 });
  expect(Object.entries(problems).filter(([, found]) => found.length > 0)).toEqual([]);
  expect(endings.done).toBeGreaterThan(0);
}, 300_000);
