import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";

/** A disk of its own, by default an XFS one, which clones. Undefined where we may not mount one. */
export function mountDisk(format = "mkfs.xfs -q -m reflink=1") {
  const top = realpathSync(mkdtempSync(`${tmpdir()}/claudor-disk-`));
  const run = (script: string) => Bun.spawnSync(["sh", "-ec", script], { cwd: top }).success;
  const remove = () => rmSync(top, { recursive: true });
  if (!run(`truncate -s 320M image; ${format} image; mkdir disk; mount -o loop image disk`))
    return void remove();
  return {
    path: `${top}/disk`,
    /** From now on the disk has only what had reached the device. */
    cutPower() {
      if (!run("cp --sparse=always image cut; umount --lazy disk; mv cut image; mount -o loop image disk"))
        throw new Error("The disk did not come back.");
    },
    [Symbol.dispose]() {
      run("umount --lazy disk");
      remove();
    },
  };
}

export const canMount = (() => {
  using trial = mountDisk();
  return !!trial;
})();
