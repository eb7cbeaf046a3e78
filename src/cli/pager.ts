// A patch on a terminal looks as `git diff` does for this user.
import { gitAsUser, userSetting } from "../git/as-user.ts";
import { childEnv } from "../process/child-env.ts";
import { type Palette, patchText } from "../render/job/diff.ts";
import { print } from "./output.ts";

const GIT_COLOURS = { meta: "bold", frag: "cyan", old: "red", new: "green" };

/** Git itself is not asked for the patch: it would run the change's diff drivers, and pass its escapes on. */
export async function showPatch(patch: string, cwd: string): Promise<void> {
  const [pager, palette] = await Promise.all([pagerOf(cwd), paletteOf(cwd)]);
  const text = patchText(patch, palette);
  if (!pager || pager === "cat") return print(text);
  // Ctrl-C is the pager's.
  process.on("SIGINT", () => {});
  const child = Bun.spawn(["/bin/sh", "-c", pager], {
    cwd,
    env: { LESS: "FRX", LV: "-c", ...childEnv() },
    stdio: [new Blob([text, "\n"]), "inherit", "inherit"],
  });
  // The shell has said that there is no such program.
  if ([126, 127].includes(await child.exited)) await print(text);
}

async function pagerOf(cwd: string): Promise<string> {
  const forDiff = await userSetting(cwd, "pager.diff", "--type=bool-or-str");
  if (forDiff === "false") return "";
  if (forDiff && forDiff !== "true" && process.env.GIT_PAGER === undefined) return forDiff;
  const pager = await gitAsUser(cwd, ["var", "GIT_PAGER"]);
  return pager === "less" && !Bun.which("less") ? "" : pager;
}

async function paletteOf(cwd: string): Promise<Palette> {
  const ask = (...words: string[]): Promise<string> => gitAsUser(cwd, ["config", ...words]);
  const coloured = !process.env.NO_COLOR && (await ask("--get-colorbool", "color.diff", "true")) === "true";
  const slots = Object.entries(GIT_COLOURS).map(async ([slot, usual]) => {
    const code = coloured && (await ask("--get-color", `color.diff.${slot}`, usual));
    return [slot, (line: string) => (code ? `${code}${line}\x1b[m` : line)];
  });
  return Object.fromEntries(await Promise.all(slots));
}
