// Version 2 of `dep` is sound, and version 3 has a bug. The packages are local files, as tests have no network.
import { expect, test } from "bun:test";
import { skipToolchain } from "../support/toolchains.ts";
import { checkoutOf, json, PYTHON } from "./projects.ts";

const VERSIONS = { 1: "n * 2", 2: "n + n", 3: "n * 3" };

const nodeProject = (manager: string) => ({
  needs: ["node", manager],
  manifest: "package.json",
  pinning: (version) => json({ name: "app", dependencies: { dep: `file:packs/dep-${version}.tgz` } }),
  files: {
    ".gitignore": "node_modules/\n",
    "app.test.js": `const dep = require("dep");
console.log("using version", dep.version);
require("node:assert").equal(dep.double(21), 42);
`,
  },
  prepare: `mkdir packs package
    ${Object.entries(VERSIONS)
      .map(
        ([version, body]) => `echo '{"name": "dep", "version": "${version}.0.0"}' > package/package.json
          echo 'module.exports = { version: ${version}, double: (n) => ${body} };' > package/index.js
          tar czf packs/dep-${version}.tgz package`,
      )
      .join("\n")}
    rm -r package && ${manager} install`,
  proof: "node app.test.js",
});

const pipProject = {
  needs: PYTHON.needs,
  manifest: "requirements.txt",
  pinning: (version) => `--no-index\n--find-links packs\ndep==${version}\n`,
  files: {
    ".gitignore": ".venv/\n__pycache__/\n",
    "test_app.py": 'import dep\nprint("using version", dep.version)\nassert dep.double(21) == 42\n',
  },
  prepare: `mkdir packs
    ${Object.entries(VERSIONS)
      .map(
        ([version, body]) => `info=dep-${version}.dist-info && mkdir $info
          printf 'Metadata-Version: 2.1\\nName: dep\\nVersion: ${version}\\n' > $info/METADATA
          printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n' > $info/WHEEL && touch $info/RECORD
          printf 'version = ${version}\\ndouble = lambda n: ${body}\\n' > dep.py
          python3 -m zipfile -c packs/dep-${version}-py3-none-any.whl dep.py $info && rm -r dep.py $info`,
      )
      .join("\n")}
    python3 -m venv --system-site-packages --without-pip .venv
    .venv/bin/python -m pip install -q -r requirements.txt`,
  proof: ".venv/bin/python test_app.py",
};

const outsideProject = {
  ...pipProject,
  prepare: pipProject.prepare.replaceAll(".venv", "../outside"),
  proof: "python test_app.py",
  active: "outside",
};

for (const [name, project] of Object.entries({
  npm: nodeProject("npm"),
  pnpm: nodeProject("pnpm"),
  pip: pipProject,
  "pip with an environment outside the checkout": outsideProject,
})) {
  const { manifest, pinning, proof } = project;
  test.skipIf(skipToolchain(...project.needs))(
    `${name}: a version bump is proved on the new package`,
    async () => {
      await using repo = await checkoutOf({
        ...project,
        files: { ...project.files, [manifest]: pinning(1) },
      });
      if ("active" in project) {
        repo.env.VIRTUAL_ENV = `${repo.top}/${project.active}`;
        repo.env.PATH = `${repo.env.VIRTUAL_ENV}/bin:${repo.env.PATH}`;
      }
      const before = repo.listing();
      const bumpTo = (version: number) => {
        repo.cursor.script([{ steps: [{ write: manifest, content: pinning(version) }] }]);
        return repo.job("bump dep", "--proof", proof, "--apply");
      };

      expect(await bumpTo(3)).toMatchObject({
        applied: false,
        proof: { passed: false, base_passed: true, output: expect.stringContaining("using version 3") },
      });
      const sound = await bumpTo(2);
      expect(sound).toMatchObject({
        applied: true,
        proof: { passed: true, output: expect.stringContaining("using version 2") },
      });
      expect((await repo.run("result", sound.id)).stdout).toMatch(/install/i);
      // The user's own packages are still the old ones.
      expect(repo.listing()).toEqual({ ...before, [manifest]: pinning(2) });
      expect(await repo.sh(proof)).toContain("using version 1");
    },
  );
}

test.skipIf(skipToolchain(...pipProject.needs))(
  "pip: a removed requirement is gone when the proof runs",
  async () => {
    const { manifest, pinning, proof, files, prepare } = pipProject;
    await using repo = await checkoutOf({
      ...pipProject,
      prepare: prepare.replace("touch $info/RECORD", "echo dep.py,, > $info/RECORD"),
      files: { ...files, [manifest]: pinning(1) },
    });
    const { proof: result } = await repo.jobRunning(`echo > ${manifest}`, "--proof", proof);
    expect(result).toMatchObject({ passed: false, output: expect.stringContaining("No module named 'dep'") });
    expect(await repo.sh(proof)).toContain("using version 1");
  },
);
