// What a tool has built or remembered must not stand in for the files that a proof is given.
import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { skipToolchain, TOOLCHAIN_PATH } from "../support/toolchains.ts";

test.skipIf(skipToolchain("make")).each([
  ["the proof names", (out) => `make OUT=${out}`, ""],
  ["only the makefile names", () => "make", ""],
  ["outlives the proving copy", () => "make", "claudor prune --all"],
])("a discarded job's build in a folder that %s proves no other job", async (_, make, between) => {
  await using repo = await sandbox({ files: { ".gitignore": "dist\n", value: "1\n", "run.sh": "exit 1\n" } });
  const out = `${repo.top}/out`;
  repo.write("Makefile", `OUT = ${out}\ncheck: $(OUT)\n\tsh run.sh $(OUT)\n$(OUT): value\n\tcp value $@\n`);
  repo.write("dist/a.js", "");
  await repo.commit();
  const first = await repo.jobRunning("echo 2 > value", "--proof", make(out));
  // A control may have built last, so this stands for a proof that had none.
  await repo.sh(`claudor discard ${first.id}; echo 2 > ${out}; ${between}`);
  const second = await repo.jobRunning(`echo 'grep 2 $1' > run.sh`, "--proof", make(out), "--apply");
  expect([second.proof.passed, second.applied]).toEqual([false, false]);
});

test.skipIf(skipToolchain("go"))("go test recalls no pass of another job's", async () => {
  await using repo = await sandbox({
    files: {
      "go.mod": "module x\n\ngo 1.19\n",
      "x.go": "package x\n\nconst Ready = false\n",
      "gen.sh": "exit 1\n",
      "x_test.go": `package x

import (
	"os/exec"
	"testing"
)

func TestX(t *testing.T) {
	if !Ready || exec.Command("/bin/sh", "gen.sh").Run() != nil {
		t.Fail()
	}
}
`,
    },
  });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  await repo.sh("go env -w GOFLAGS=-tags=mine");
  const [ready, proof] = [
    "perl -pi -e s/false/true/ x.go",
    ["--proof", "go env GOFLAGS | grep tags=mine && go test ./..."],
  ];
  expect((await repo.jobRunning(`${ready}; echo true > gen.sh`, ...proof)).proof.passed).toBe(true);
  expect((await repo.jobRunning(ready, ...proof)).proof.passed).toBe(false);
});

test.each([
  ["is overlooked", "true", false],
  ["is mended", "perl -pi -e s/index/renamed/ src/main.js", true],
])("the checkout's output of a renamed source is gone when its import %s", async (_, mend, passed) => {
  const sources = { "src/index.js": "1\n", "src/sub/index.js": "2\n", "src/main.js": "dist/index.js\n" };
  await using repo = await sandbox({ files: { ".gitignore": "dist\nindex.json\n", ...sources } });
  await repo.sh("cp -R src dist; echo mine > index.json");
  const proof = "cp src/*.js dist && cat $(cat dist/main.js) dist/sub/index.js index.json";
  const job = await repo.jobRunning(`mv src/index.js src/renamed.js; ${mend}`, "--proof", proof);
  expect(job.proof.passed).toBe(passed);
});

test.skipIf(skipToolchain("make", "cc"))(
  "an object is built again after a change to any file that it includes",
  async () => {
    const files = {
      ".gitignore": "*.o\n",
      Makefile: "a.o: a.c\n",
      "a.c": '#include "list.def"\n',
      "list.def": "int a;\n",
    };
    await using repo = await sandbox({ files });
    await repo.sh("make -s");
    expect((await repo.jobRunning("echo 'int;;(' > list.def", "--proof", "make")).proof.passed).toBe(false);
  },
);
