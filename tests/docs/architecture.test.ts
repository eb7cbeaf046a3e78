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

test("no module imports itself through others, not even late", () => {
  // The transpiler leaves out imports of types alone, which load nothing.
  const transpiler = new Bun.Transpiler({ loader: "ts" });
  const importsOf = (file: string) =>
    transpiler
      .scanImports(readFileSync(join(ROOT, file), "utf8"))
      .filter(({ path }) => /^\..*\.ts$/.test(path))
      // A definition loads its adapter, which may ask the registry about any agent.
      .filter(({ kind }) => kind !== "dynamic-import" || !/^src\/agents\/\w+\/definition\.ts$/.test(file))
      .map(({ path }) => join(dirname(file), path));
  const [circles, seen] = [[], new Set()];
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    if (seen.has(file)) return;
    seen.add(file);
    for (const next of importsOf(file)) visit(next, [...trail, file]);
  };
  for (const file of globSync("src/**/*.ts", { cwd: ROOT })) visit(file, []);
  expect(circles).toEqual([]);
});

test("no folder holds more than about 20 files", () => {
  const folders = Map.groupBy(globSync("src/**/*.ts", { cwd: ROOT }), (file) => dirname(file));
  const crowded = [...folders].filter(([, files]) => files.length > 22);
  expect(crowded.map(([folder, files]) => `${folder}: ${files.length}`)).toEqual([]);
});
