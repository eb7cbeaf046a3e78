import { describe, expect, test } from "bun:test";
import { canMount, mountDisk } from "../support/disk.ts";
import { supervisorGone } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";

const FORMAT = "mkfs.ext4 -q";

describe.skipIf(!canMount || !Bun.which("strace"))("a power cut (needs root, mkfs.xfs and strace)", () => {
  /**
   * A finished job that edits `count` files with uncommitted work.
   * The checkout and the store each have a disk, so that flushing one does not flush the other.
   */
  async function ready(count: number) {
    await using stack = new AsyncDisposableStack();
    const [work, home] = [stack.use(mountDisk(FORMAT)), stack.use(mountDisk(FORMAT))];
    const names = Array.from({ length: count }, (_, at) => `src/${String(at).padStart(3, "0")}`);
    const files = Object.fromEntries(names.map((name) => [name, `${name}\n`]));
    const env = { CLAUDOR_HOME: `${home.path}/state` };
    const repo = stack.use(await sandbox({ parent: work.path, files, env }));
    await repo.sh("for f in src/*; do echo mine >> $f; done");
    const { id } = await repo.jobRunning("for f in src/*; do echo job >> $f; done; echo new > src/new");
    await supervisorGone({ ...repo, state: env.CLAUDOR_HOME }, id);
    await repo.sh(`sync -f ${work.path} ${home.path}`);
    const held = stack.move();
    return {
      repo,
      id,
      before: repo.listing(),
      /** The renames have reached the disk, as they do every few seconds, and no content that was not flushed. */
      async cutPower() {
        await repo.sh(`touch ${work.path}/tick; sync ${work.path}/tick`);
        for (const disk of [work, home]) disk.cutPower();
      },
      [Symbol.asyncDispose]: () => held.disposeAsync(),
    };
  }

  test.each([3, 200])("in the middle of an apply of %d files is rolled back", async (count) => {
    await using cut = await ready(count);
    const { repo, id, before } = cut;
    const kill = ["-P", repo.path("src/002"), "-e", "inject=rename,renameat,renameat2:signal=KILL"];
    await repo.exec(["strace", "-o", "/dev/null", ...kill, "claudor", "apply", id]);
    expect(repo.read("src/000")).toContain("job");
    await cut.cutPower();
    expect((await repo.run("status", id)).stderr).toContain("was rolled back.");
    expect(repo.listing()).toEqual(before);
  });

  test.each([3, 200])(
    "just after an apply of %d files leaves it whole, and it can be undone",
    async (count) => {
      await using cut = await ready(count);
      const { repo, id, before } = cut;
      await repo.run("apply", id);
      const after = repo.listing();
      await cut.cutPower();
      expect((await repo.json("status", id)).applied).toBe(true);
      expect(repo.listing()).toEqual(after);
      expect((await repo.run("undo", id)).code).toBe(0);
      expect(repo.listing()).toEqual(before);
    },
  );
});
