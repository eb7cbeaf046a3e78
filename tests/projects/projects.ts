// One small project of each kind. In each, `double` is the library, and a test prints what it returned.
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { TOOLCHAIN_PATH } from "../support/toolchains.ts";

export interface Project {
  name: string;
  /** For `skipToolchain`. */
  needs: string[];
  files: Record<string, string>;
  /** What its owner ran after cloning. */
  prepare: string;
  /** What `init` should propose. */
  proof: string;
  /** How an agent runs the tests, with their output shown. */
  agentRuns: string;
  /** The file that computes `n * 2`. */
  source: string;
}

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const PYTHON: Project = {
  name: "Python with an editable install",
  needs: ["python3:venv", "python3:pip", "python3:pytest", "python3:setuptools", "python3:wheel"],
  files: {
    ".gitignore": ".venv/\n__pycache__/\n*.egg-info/\n.pytest_cache/\n",
    "pyproject.toml": '[project]\nname = "twice"\nversion = "1.0"\n',
    "src/twice/__init__.py": "def double(n):\n    return n * 2\n",
    "tests/test_twice.py": `from twice import double

def test_double():
    print(f"double gave {double(21)}")
    assert double(21) == 42
`,
  },
  prepare: `python3 -m venv --system-site-packages --without-pip .venv
    .venv/bin/python -m pip install -q --no-index --no-build-isolation -e .`,
  proof: ".venv/bin/python -m pytest",
  agentRuns: "source .venv/bin/activate && python -m pytest -s",
  source: "src/twice/__init__.py",
};

export const PNPM: Project = {
  name: "a pnpm 11 monorepo that needs its dist/",
  needs: ["node", "pnpm"],
  files: {
    ".gitignore": "node_modules/\ndist/\n",
    "package.json": json({ name: "mono", private: true }),
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
    "packages/twice/package.json": json({
      name: "twice",
      version: "1.0.0",
      main: "dist/index.js",
      scripts: { build: "mkdir -p dist && cp src/index.js dist/" },
    }),
    "packages/twice/src/index.js": "exports.double = (n) => n * 2;\n",
    "packages/app/package.json": json({
      name: "app",
      dependencies: { twice: "workspace:*" },
      scripts: { test: "node app.test.js" },
    }),
    "packages/app/app.test.js": `const { double } = require("twice");
console.log("double gave", double(21));
require("node:assert").equal(double(21), 42);
`,
  },
  prepare: "pnpm install && pnpm -r build",
  proof: "pnpm -r build && pnpm -r test",
  agentRuns: "pnpm -r build && pnpm -r test",
  source: "packages/twice/src/index.js",
};

const CMAKE: Project = {
  name: "CMake",
  needs: ["cmake", "make", "cc"],
  files: {
    ".gitignore": "build/\n",
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(twice C)
enable_testing()
add_library(twice SHARED src/twice.c)
add_executable(check tests/check.c)
target_link_libraries(check twice)
add_test(NAME check COMMAND check)
`,
    "src/twice.c": "int twice(int n) { return n * 2; }\n",
    "tests/check.c": `#include <stdio.h>
int twice(int n);
int main(void) {
  printf("double gave %d\\n", twice(21));
  return twice(21) != 42;
}
`,
  },
  prepare: "cmake -S . -B build && cmake --build build",
  proof:
    "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error",
  agentRuns: "cmake --build build && ctest --test-dir build -V",
  source: "src/twice.c",
};

const CARGO: Project = {
  name: "Cargo",
  needs: ["cargo", "rustc", "cc"],
  files: {
    ".gitignore": "target/\n",
    "Cargo.toml":
      '[package]\nname = "twice"\nversion = "1.0.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": `pub fn double(n: i32) -> i32 {
    n * 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn doubles() {
        println!("double gave {}", super::double(21));
        assert_eq!(super::double(21), 42);
    }
}
`,
  },
  prepare: "cargo test",
  proof: "cargo test",
  agentRuns: "cargo test -- --nocapture",
  source: "src/lib.rs",
};

const GO: Project = {
  name: "Go",
  needs: ["go"],
  files: {
    "go.mod": "module example.com/twice\n\ngo 1.19\n",
    "twice.go": "package twice\n\nfunc Double(n int) int { return n * 2 }\n",
    "twice_test.go": `package twice

import "testing"

func TestDouble(t *testing.T) {
	t.Log("double gave", Double(21))
	if Double(21) != 42 {
		t.Fail()
	}
}
`,
  },
  prepare: "go test ./...",
  proof: "go test ./...",
  agentRuns: "go test -v ./...",
  source: "twice.go",
};

export const SERVER: Project = {
  name: "a server that needs .env and a fixed port",
  needs: ["node", "npm"],
  files: {
    ".gitignore": ".env\n",
    "package.json": json({ name: "server", scripts: { test: "node --env-file=.env server.test.js" } }),
    "twice.js": "exports.double = (n) => n * 2;\n",
    "server.test.js": `const assert = require("node:assert");
const { double } = require("./twice.js");
const { PORT, TOKEN } = process.env;
assert.ok(PORT && TOKEN, "PORT and TOKEN must be set");
for (const name of require("node:fs").globSync("routes/*.js")) require(\`./\${name}\`);

const server = require("node:http").createServer((_, response) => response.end(String(double(21))));
server.listen(PORT, "127.0.0.1", async () => {
  const answer = await (await fetch(\`http://127.0.0.1:\${server.address().port}\`)).text();
  console.log("double gave", answer, "with", TOKEN);
  // Holds the port long enough for a second run to collide with this one.
  setTimeout(() => process.exit(answer === "42" ? 0 : 1), 100);
});
`,
  },
  prepare: `port=$(node -e 'const s = net.createServer().listen(0, () => { console.log(String(s.address().port)); s.close(); })')
    printf 'PORT=%s\\nTOKEN=secret-token-5f3a9c\\n' "$port" > .env`,
  proof: "npm test",
  // An agent does not get .env.
  agentRuns: "PORT=0 TOKEN=none node server.test.js",
  source: "twice.js",
};

export const PROJECTS = [PYTHON, PNPM, CMAKE, CARGO, GO, SERVER];

/** A checkout that is installed and built, with any lock file committed. */
export async function checkoutOf({ files, prepare }: Pick<Project, "files" | "prepare">): Promise<Sandbox> {
  const repo = await sandbox({ files });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  await repo.sh(prepare);
  await repo.commit("lock");
  return repo;
}

/** The project's source, computing this in place of `n * 2`. */
export function computing({ files, source }: Project, expression: string): string {
  return files[source].replace("n * 2", expression);
}
