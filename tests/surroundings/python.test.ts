import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { inCopy, lacks, noSandbox } from "./support.ts";

const PYTHON = "/usr/bin/python3";
const has = (modules: string) =>
  Bun.which(PYTHON) && Bun.spawnSync([PYTHON, "-c", `import ${modules}`], { stderr: "ignore" }).success;
const FILES = {
  ".gitignore": "__pycache__\n*.egg-info\n",
  "pyproject.toml": `[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"
[project]\nname = "calc"\nversion = "1"\nscripts = { calc = "calc:where" }
[tool.setuptools]\npackages = ["calc"]\npackage-dir = { calc = "lib" }\n`,
  "lib/__init__.py": "def where():\n    print(__file__)\n",
  "src/plain.py": "print(__file__)\n",
};
const INSTALL = "pip install -q --no-index --no-build-isolation -e .";

/** An environment with a package of its own, and the checkout's `src` on its path. */
async function environmentAt(repo: Sandbox, venv: string) {
  await repo.sh(`${PYTHON} -m venv --without-pip '${venv}'; cd '${venv}'/lib/*/site-packages
    echo ${repo.root}/src > calc.pth; touch dependency.py`);
  return { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${repo.env.PATH}` };
}

describe.skipIf(lacks("python3", has("venv")))("a Python outside the checkout", () => {
  test("imports the copy when it is active, even with PYTHONPATH replaced", async () => {
    await using repo = await sandbox({ files: FILES });
    const env = await environmentAt(repo, join(repo.top, "my venv"));
    const { job, output } = await inCopy(repo, "PYTHONPATH=. python -c 'import dependency, plain'", env);
    expect(output).toBe(`${job.workspace}/src/plain.py`);
    const agents = await repo.jobRunning("python -c 'import plain' > seen", { env });
    expect(agents).toMatchObject({ files: [{ path: "seen" }], ignored_files: [] });
    expect(repo.read(`${agents.workspace}/seen`)).toBe(`${agents.workspace}/src/plain.py\n`);
  });

  test("imports the copy when a command names it, and keeps the user's sitecustomize", async () => {
    await using repo = await sandbox({ files: FILES });
    await environmentAt(repo, join(repo.top, "venv"));
    repo.write("../custom/sitecustomize.py", "print('customized')\n");
    const python = `${repo.top}/venv/bin/python -c 'import plain'`;
    const env = { PYTHONPATH: join(repo.top, "custom") };
    const { job, lines } = await inCopy(repo, python, env);
    expect(lines).toEqual(["customized", `${job.workspace}/src/plain.py`]);
    expect((await repo.jobRunning("rm src/plain.py", "--proof", python)).proof.passed).toBe(false);
  });

  test("keeps nothing that an earlier proof installed", async () => {
    await using repo = await sandbox({ files: FILES });
    const env = await environmentAt(repo, join(repo.top, "venv"));
    const proof = "cd $VIRTUAL_ENV/lib/*/site-packages && mkdir installed";
    for (const name of ["a", "b"]) {
      expect((await repo.jobRunning(`touch ${name}`, "--proof", proof, { env })).proof.passed).toBe(true);
    }
    expect(await repo.sh("find ../venv -name installed")).toBe("");
  });

  test("is found where Poetry keeps it", async () => {
    await using repo = await sandbox({ files: FILES });
    const hash = new Bun.CryptoHasher("sha256").update(repo.root).digest("base64url").slice(0, 8);
    await environmentAt(repo, join(repo.top, `poetry/virtualenvs/calc-${hash}-py3.11`));
    const env = { POETRY_CACHE_DIR: join(repo.top, "poetry") };
    const { job, output } = await inCopy(repo, "$VIRTUAL_ENV/bin/python -c 'import dependency, plain'", env);
    expect(output).toBe(`${job.workspace}/src/plain.py`);
  });

  describe.skipIf(lacks("pip, setuptools and wheel", has("setuptools, wheel, pip")))("with pip", () => {
    test("a venv's editable install follows the copy, and installing there leaves it alone", async () => {
      await using repo = await sandbox({ files: FILES });
      const venv = join(repo.top, "venv");
      await repo.sh(
        `${PYTHON} -m venv --without-pip --system-site-packages ${venv}; ${venv}/bin/python -m ${INSTALL}`,
      );
      const before = repo.listing(venv);
      const env = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${repo.env.PATH}`, PYTHONDONTWRITEBYTECODE: "1" };
      for (const CLAUDOR_PROOF_SANDBOX of ["true", "false"]) {
        const script = `calc; ${venv}/bin/calc; python -m ${INSTALL} >/dev/null; ${venv}/bin/python -m ${INSTALL} || true; calc`;
        const { job, output } = await inCopy(repo, script, { ...env, CLAUDOR_PROOF_SANDBOX });
        expect(output.match(/^\/.*__init__.py$/gm)).toEqual(
          Array(3).fill(`${job.workspace}/lib/__init__.py`),
        );
        expect(repo.listing(venv)).toEqual(before);
      }
    });

    test("so does one in the user's site, with no sandbox", async () => {
      const env = {
        PIP_BREAK_SYSTEM_PACKAGES: "1",
        PYTHONDONTWRITEBYTECODE: "1",
        CLAUDOR_PROOF_SANDBOX: "false",
      };
      await using repo = await sandbox({ files: FILES, env });
      Object.assign(repo.env, {
        PYTHONUSERBASE: `${repo.top}/user`,
        PATH: `${repo.top}/user/bin:${repo.env.PATH}`,
      });
      await repo.sh(`${PYTHON} -m ${INSTALL} --user`);
      const before = repo.listing(join(repo.top, "user"));
      const { job, output } = await inCopy(
        repo,
        `calc; ${INSTALL} >/dev/null; ${INSTALL} --user >/dev/null; ${PYTHON} -m ${INSTALL} --user || true; calc`,
      );
      expect(output.match(/^\/.*__init__.py$/gm)).toEqual(Array(2).fill(`${job.workspace}/lib/__init__.py`));
      expect(repo.listing(join(repo.top, "user"))).toEqual(before);
    });
  });
});

for (const agent of ["claude", "codex"] as const) {
  test.skipIf(!has("venv") || noSandbox || skipRealAgent(agent))(
    `the real ${agent} imports the copy through a twin`,
    async () => {
      using model = scriptedModel();
      await using repo = await sandbox({ files: FILES });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      const env = await environmentAt(repo, join(repo.top, "venv"));
      model.script([{ shell: "python -c 'import dependency, plain' > seen" }, { say: "Done." }]);
      const job = await repo.job("x", "--agent", agent, { env });
      expect(job).toMatchObject({ error: null, files: [{ path: "seen" }], ignored_files: [] });
      expect(repo.read(`${job.workspace}/seen`)).toBe(`${job.workspace}/src/plain.py\n`);
    },
  );
}
