import { expect, test } from "bun:test";
import { proposeProof } from "../../src/features/init/propose-proof.ts";
import { openRepo } from "../../src/git/repo.ts";
import { projectFiles } from "../../src/verify/project/project-files.ts";
import { sandbox } from "../support/sandbox.ts";

const scripts = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
const tested = { "package.json": scripts({ test: "mocha" }) };
const pytests = { "tests/test_a.py": "" };
const workspace = { "package.json": scripts({}, { workspaces: ["libs/*"] }) };

test.each([
  ["npm test", { "package.json": `\uFEFF${tested["package.json"]}` }],
  ["pnpm test", { ...tested, "pnpm-lock.yaml": "" }],
  ["yarn test", { "package.json": scripts({ test: "jest" }, { packageManager: "yarn@4.1.0" }) }],
  ["bun run test", { ...tested, "bun.lock": "" }],
  ["bun test", { "package.json": "{}", "bun.lock": "", "a.test.ts": "" }],
  [null, { "package.json": scripts({ test: 'echo "Error: no test specified" && exit 1' }) }],
  [null, { "package.json": scripts({ test: "npm run unit", unit: "jest --watchAll" }) }],
  [
    "npm run test:ci",
    { "package.json": scripts({ test: "jest --watch", "test:ci": "jest --watchAll=false" }) },
  ],
  ["CI=true npm test", { "package.json": scripts({ test: "vitest" }) }],
  [
    "npm test",
    {
      "package.json": scripts({
        test: "npm run test:vitest",
        "test:vitest": "vitest run",
        build: "vite build",
      }),
    },
  ],
  [
    "npm test",
    {
      "package.json": scripts({ pretest: "npm run build", test: "ava", build: "tsc" }, { main: "out/a.js" }),
    },
  ],
  [
    "npm run build --workspaces --if-present && npm run test --workspaces --if-present",
    {
      ...workspace,
      "libs/a/package.json": scripts({ build: "tsc", test: "ava" }, { exports: { ".": "./dist/a.js" } }),
    },
  ],
  [
    "(cd ./libs/a && npm test)",
    {
      ...workspace,
      "libs/a/package.json": scripts({ test: "ava" }),
      "libs/b/package.json": scripts({ test: "echo none; exit 1" }),
    },
  ],
  [
    "uv run --extra test pytest",
    { ...pytests, "uv.lock": "", "pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest>=8"]' },
  ],
  ["poetry run pytest", { ...pytests, "poetry.lock": "", "pyproject.toml": "" }],
  ["'./my env/bin/python' -m pytest", { ...pytests, ".gitignore": "my env/", "my env/pyvenv.cfg": "" }],
  ["rake test", { Gemfile: "", Rakefile: "", "test/test_a.rb": "" }],
  ["bundle exec rspec", { ".gitignore": "Gemfile.lock", "Gemfile.lock": "", "spec/a/b_spec.rb": "" }],
  ["bin/rails test", { "bin/rails": "", Rakefile: "", "test/models/a_test.rb": "" }],
  ["npm test", { ...tested, Gemfile: "", Rakefile: "", "composer.json": "{}", "pom.xml": "" }],
  ["composer test", { "composer.json": scripts({ test: ["phpunit"] }) }],
  ["vendor/bin/phpunit", { "composer.json": "{}", "phpunit.xml.dist": "" }],
  ["./mvnw -B test", { "pom.xml": "", mvnw: "", "core/pom.xml": "", "core/src/test/java/ATest.java": "" }],
  ["gradle --no-daemon test", { "build.gradle.kts": "", "src/test/kotlin/ATest.kt": "" }],
  ["cargo test --workspace", { "Cargo.toml": "[workspace]\n" }],
  ["npm test && go test ./...", { ...tested, "go.mod": "", Makefile: "test:\n" }],
  [
    "cmake -S . -B out/debug && cmake --build out/debug && ctest --test-dir out/debug --output-on-failure --no-tests=error",
    { "CMakeLists.txt": "include(CTest)", ".gitignore": "out/", "out/debug/CMakeCache.txt": "" },
  ],
  ["make check", { Makefile: ".PHONY: test\r\ntest := 1\r\nall check: a\r\n" }],
  [
    "(cd ./api && go test ./...) && (cd ./web && npm test)",
    { "api/go.mod": "", "web/package.json": tested["package.json"], "examples/a/go.mod": "" },
  ],
])("proposes %s", async (proof, files) => {
  await using repo = await sandbox({ files });
  expect(await proposeProof(await projectFiles(await openRepo(repo.root), "HEAD"))).toBe(proof);
});
