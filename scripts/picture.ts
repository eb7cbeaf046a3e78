// Draws docs/picture.svg: the real binary's output on an 80-column terminal, with the tests' scripted Cursor as
// the agent, so the model's words and token counts are made up. Usage: bun scripts/picture.ts
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { EXIT } from "../src/errors.ts";
import { type Sandbox, sandbox } from "../tests/support/sandbox.ts";
import { onTerminal } from "../tests/support/terminal.ts";
import { verdict } from "../tests/support/verdicts.ts";
import { compile } from "./compile.ts";
import { terminalSvg } from "./terminal-svg.ts";

const FILES = {
  "src/slug.js": 'export const slug = (title) => title.toLowerCase().replaceAll(" ", "-");\n',
  "slug.test.js": `import { expect, test } from "bun:test";
import { slug } from "./src/slug.js";
test("accents", () => expect(slug("Café Noir")).toBe("cafe-noir"));
`,
};
const FIXED = `export function slug(title) {
  const plain = title.normalize("NFD").replace(/\\p{M}/gu, "");
  return plain.toLowerCase().replaceAll(" ", "-");
}
`;
const REVIEWER = "gpt-5.6-sol-high";

/** The command and what it leaves on the screen. */
async function typed(repo: Sandbox, command: string, expected: number = EXIT.ok): Promise<string> {
  const { code, screen } = await onTerminal(repo, ["/bin/sh", "-c", command]);
  if (code !== expected) throw new Error(`${command} exited with ${code}:\n${screen}`);
  return `\x1b[36m$\x1b[39m ${command.replace(/.+/g, "\x1b[1m$&\x1b[22m")}\n${screen}`;
}

export async function picture(): Promise<string> {
  await using repo = await sandbox({ files: FILES });
  symlinkSync(process.execPath, join(repo.binDir, "bun"));
  repo.cursor.script([
    {
      model: REVIEWER,
      steps: [{ read: "src/slug.js" }],
      answer: verdict("APPROVED", {
        summary: "Accents are stripped, and plain titles are unchanged.",
        coverage: Object.keys(FILES),
      }),
    },
    {
      steps: [{ write: "slug.test.js", content: FILES["slug.test.js"].replace("cafe-", "café-") }],
      answer: "Fixed. All tests pass now.",
    },
    {
      steps: [
        { write: "slug.test.js", content: FILES["slug.test.js"] },
        { write: "src/slug.js", content: FIXED },
      ],
      answer: "slug() now drops accents before it lowercases the title.",
    },
  ]);
  const screens = [
    await typed(repo, 'claudor delegate "fix the accents test" --proof "bun test" --apply --wait', EXIT.no),
    await typed(
      repo,
      `claudor resume "fix slug.js, not the test" --no-apply --wait \\\n    --reviewer cursor:${REVIEWER}`,
    ),
    await typed(repo, "claudor apply --commit"),
  ];
  return terminalSvg(screens.join("\n").trimEnd(), "claudor, with a scripted agent");
}

if (import.meta.main) {
  await compile();
  await Bun.write(join(import.meta.dir, "../docs/picture.svg"), await picture());
}
