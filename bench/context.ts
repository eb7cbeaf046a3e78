import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sandbox } from "../tests/support/sandbox.ts";
import { hookPayload } from "./fixtures.ts";
import type { Bench } from "./measure.ts";

/** The bytes that a host's model has to read. */
export default async function context({ fact }: Bench) {
  const bytes = (name: string, text: string) => fact(name, Buffer.byteLength(text), "bytes");
  const skill = (name: string) => readFileSync(join(import.meta.dir, "../skills", name), "utf8");
  const names = globSync("*/SKILL.md", { cwd: join(import.meta.dir, "../skills") });
  bytes(
    `The descriptions of all ${names.length} skills`,
    names.map((name) => skill(name).match(/^description:(.*)/m)[1]).join(""),
  );
  for (const name of ["claudor", "claudor-loop"]) bytes(`The skill \`${name}\``, skill(`${name}/SKILL.md`));

  await using repo = await sandbox({
    cursor: [
      {
        steps: [
          { write: "a.ts", content: "a\n" },
          { write: "README.md", content: "b\n" },
        ],
      },
    ],
  });
  const output = async (...args) =>
    Object.values(await repo.run(...args))
      .slice(0, 2)
      .join("");
  const started = await output("delegate", "change two files");
  const id = started.slice(0, 6);
  await repo.run("logs", id, "--follow");
  bytes("`delegate`, for a two-file change", started);
  bytes("Its notice", await output("hook", { stdin: hookPayload(repo, "UserPromptSubmit") }));
  for (const name of ["result", "apply"]) bytes(`Its \`${name}\``, await output(name, id));
}
