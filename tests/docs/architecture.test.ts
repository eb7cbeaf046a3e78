import { expect, test } from "bun:test";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dir, "../..");

test("imports point one way: down the table of layers, and along its rows", () => {
  const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
  const table = page.slice(page.indexOf("## Layers"), page.indexOf("## A job"));
  const layers = [...table.matchAll(/^\|([^|]*)\|/gm)].flatMap(([, cell]) => cell.match(/\w+(?=\/)/g) ?? []);
  const layerOf = (path: string) => layers.indexOf(path.split("/")[1]);

  const files = globSync("src/*/**/*.ts", { cwd: ROOT });
  expect(files.filter((file) => layerOf(file) === -1)).toEqual([]);
  const upward = files.flatMap((file) =>
    [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((path) => /^src\/\w+\//.test(path) && layerOf(path) < layerOf(file))
      .map((path) => `${file} imports ${path}`),
  );
  expect(upward).toEqual([]);
});
