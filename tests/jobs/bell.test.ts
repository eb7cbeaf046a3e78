import { expect, test } from "bun:test";
import { join } from "node:path";
import { sandbox } from "../support/sandbox.ts";

const RINGS_TWICE = `
import { ringBell, until } from ${JSON.stringify(join(import.meta.dir, "../../src/store/bell.ts"))};
ringBell();
let looks = 0;
const look = () => (++looks === 3 ? "woken" : void ringBell());
console.log(await until(look, { everyMs: 3_600_000 }));
`;

test("a ring that follows another at once wakes a waiter too", async () => {
  await using box = await sandbox({ git: false });
  const env = { CLAUDOR_HOME: box.top };
  const waiter = Bun.spawn([process.execPath, "-e", RINGS_TWICE], { env, timeout: 30_000 });
  expect((await waiter.stdout.text()).trim()).toBe("woken");
});
