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

test.skipIf(skipToolchain("make", "cc")).each(["$(shell cat ./VERSION)", "`cat VERSION`"])(
  "an object is built again after a change to the file in its flag %s",
  async (flag) => {
    const files = {
      ".gitignore": "*.o\n",
      Makefile: `CFLAGS = -DV=${flag}\na.o: a.c\n`,
      "a.c": "int a = V;\n",
      VERSION: "1",
    };
    await using repo = await sandbox({ files });
    await repo.sh("make -s");
    expect((await repo.jobRunning("echo 1.2.3 > VERSION", "--proof", "make")).proof.passed).toBe(false);
  },
);

const MAIN = "int f(void);\nint main(void) { return f(); }\n";
const [GOOD, BAD] = [0, 1].map((code) => `int f(void) { return ${code}; }\n`);
const RETURNS_V = "int f(void) { return V; }\n";
const BUILT = { ".gitignore": "*.o\n*.a\nprog\nbuild\n", "main.c": MAIN, "f.c": GOOD };
const ARCHIVED = `test: prog\n\t./prog\nprog: main.o l.a\n\tcc -o $@ $^
l.a: $(patsubst %.c,%.o,$(filter-out main.c,$(wildcard *.c)))\n\tar rcs $@ $^\n`;
const ONE_STEP = "test: prog\n\t./prog\nprog: main.c\n\tcc -o $@ main.c f.c\n";
const OPTION = `cmake_minimum_required(VERSION 3.10)
project(p C)
option(NEW "The new way (untried)" OFF)
option(MINE "" OFF)
if(NEW OR NOT MINE)
  add_executable(prog main.c bad.c)
else()
  add_executable(prog main.c f.c)
endif()
`;
const NAMED = "P=prog\ntest: $(P)\n\tsh run.sh\n$(P): main.o f.o\n\tcc -o $@ $^\n";
const BUNDLED = `test: build/all.js main.o\n\tgrep b $<
build/all.js: $(wildcard *.js)\n\tmkdir -p build; cat $^ > $@\n`;
const GLOB = `cmake_minimum_required(VERSION 3.10)\nproject(p C)\nfile(GLOB S *.c)\nadd_executable(prog \${S})\n`;
const TEMPLATE = "configure_file(a.h.in a.h)\ninclude_directories(build)\n";
const CMAKE = "cmake --build build && build/prog";

test.skipIf(skipToolchain("make", "cc", "cmake")).each([
  ["a program made in one step", { Makefile: ONE_STEP, "bad.txt": BAD }, "make", "cp bad.txt f.c"],
  ["an archive's member", { Makefile: ARCHIVED, "g.c": "int g;\n" }, "make", "rm f.c; echo 'int h;' >> g.c"],
  [
    "the object of a link's old target",
    { Makefile: ARCHIVED, "good.txt": GOOD, "bad.txt": BAD },
    "ln -sf good.txt f.c; make",
    "ln -sf bad.txt f.c",
  ],
  [
    "a program that was renamed",
    { Makefile: NAMED, "run.sh": "./prog\n" },
    "make",
    "perl -pi -e s/=prog/=tool/ Makefile",
  ],
  ["a bundle of a wildcard", { Makefile: BUNDLED, "a.js": "a\n", "b.js": "b\n" }, "make", "rm b.js"],
  [
    "CMake's old glob",
    { "CMakeLists.txt": GLOB },
    `cmake -B build; cmake --build build`,
    "echo 'int;;(' > g.c",
  ],
  [
    "CMake's output of a renamed template",
    { "CMakeLists.txt": `${GLOB}${TEMPLATE}`, "a.h.in": "", "f.c": `#include "a.h"\n${GOOD}` },
    `cmake -B build; ${CMAKE}`,
    "mv a.h.in b.h.in; perl -pi -e s/a.h/b.h/g CMakeLists.txt",
  ],
  [
    "the copy of a renamed asset",
    { Makefile: "test: main.o\n\tmkdir -p build; cp src/* build; cat build/a.html\n", "src/a.html": "" },
    "make",
    "mv src/a.html src/b.html",
  ],
  [
    "the output of a changed generator",
    { Makefile: "build/g.c: main.o\n\tmkdir -p build; sh gen.sh > $@\n", "gen.sh": "" },
    "make",
    "echo false > gen.sh",
  ],
  [
    "CMake's old program",
    { "CMakeLists.txt": GLOB },
    `cmake -B build; ${CMAKE}`,
    "perl -pi -e s/prog/tool/ CMakeLists.txt",
  ],
  [
    "CMake's memory of its first flags",
    { "CMakeLists.txt": `set(CMAKE_C_FLAGS_INIT "-DV=0")\n${GLOB}`, "f.c": RETURNS_V },
    `cmake -B build; ${CMAKE}`,
    "perl -pi -e s/V=0/V=1/ CMakeLists.txt",
  ],
  [
    "CMake's memory of a file that it read",
    {
      "CMakeLists.txt": `${GLOB}file(STRINGS\n  VERSION V)\nadd_compile_definitions(V=\${V})\n`,
      "f.c": RETURNS_V,
      VERSION: "0\n",
    },
    `cmake -B build; ${CMAKE}`,
    "echo 1 > VERSION",
  ],
  [
    "CMake's memory of an option",
    { "CMakeLists.txt": OPTION, "bad.c": BAD },
    `cmake -B build -DMINE=ON; ${CMAKE}`,
    "perl -pi -e 's/OFF/ON/ if /NEW/' CMakeLists.txt",
  ],
])("%s does not pass a broken change", async (_, files, build, edit) => {
  await using repo = await sandbox({ files: { ...BUILT, ...files } });
  await repo.sh(build);
  const proof = ["--proof", build.includes("cmake") ? CMAKE : "make"];
  expect((await repo.jobRunning(edit, ...proof)).proof.passed).toBe(false);
  const harmless =
    "echo >> main.c; test ! -e CMakeLists.txt || perl -pi -e 's/MINE \"\"/MINE help/' CMakeLists.txt";
  expect((await repo.jobRunning(harmless, ...proof)).proof.evidence).toBe("keeps");
});

test.skipIf(skipToolchain("make", "cc"))(
  "a library that was not built here stays for the proof",
  async () => {
    const Makefile = "test: prog\n\t./prog\nprog: main.o l.a\n\tcc -o $@ $^\n";
    await using repo = await sandbox({ files: { ...BUILT, Makefile } });
    await repo.sh("cc -c f.c; ar rcs l.a f.o; rm f.o; make");
    const { proof } = await repo.jobRunning("echo >> main.c; echo >> Makefile", "--proof", "make");
    expect([proof.passed, proof.evidence]).toEqual([true, "keeps"]);
  },
);

test.skipIf(skipToolchain("make", "cc"))(
  "a commit is not proved by a build of uncommitted source",
  async () => {
    const files = { ".gitignore": BUILT[".gitignore"], Makefile: ARCHIVED, "g.c": "int g;\n" };
    await using repo = await sandbox({ files: { ...files, "main.c": "int main(void) { return 0; }\n" } });
    repo.write("f.c", GOOD);
    await repo.sh("make");
    const { id, proof } = await repo.jobRunning(`printf '${MAIN}' > main.c`, "--proof", "make");
    expect(proof.passed).toBe(true);
    expect((await repo.json("apply", id, "--branch", "b")).error.code).toBe("proof_failed");
  },
);

test.skipIf(skipToolchain("make")).each([
  ["the first proving copy", false],
  ["a later one", true],
])("a tracked file that is older than its source is made again in %s", async (_, isLater) => {
  const Makefile = "test: z.gen\n\tgrep good z.gen && sh run.sh\nz.gen: spec\n\tcp spec $@\n";
  const files = { Makefile, spec: "good\n", "z.gen": "good\n", "run.sh": "true\n" };
  await using repo = await sandbox({ files });
  if (isLater) await repo.jobRunning("echo 1 > other", "--proof", "test -e other");
  await repo.sh("claudor prune --all; sleep 0.05; echo bad > spec");
  expect((await repo.jobRunning("echo true >> run.sh", "--proof", "make")).proof.passed).toBe(false);
  expect((await repo.jobRunning("echo : >> run.sh", "--proof", "make")).proof.passed).toBe(false);
  await repo.sh("echo good > spec; make; claudor prune --all");
  expect((await repo.jobRunning("echo bad > spec", "--proof", "make")).proof.passed).toBe(false);
});

test.skipIf(skipToolchain("make"))(
  "what a proof generated for one job reaches no other through an outside build",
  async () => {
    await using repo = await sandbox({ files: { spec: "1\n", gen: "1\n", "run.sh": "exit 1\n" } });
    const out = `${repo.top}/out`;
    repo.write("Makefile", `check: ${out}\n\tsh run.sh $<\n${out}: gen\n\tcp gen $@\n`);
    await repo.commit();
    await repo.sh("git config claudor.proofControls false");
    const proof = ["--proof", "cmp spec gen || cp spec gen; make"];
    await repo.jobRunning("echo 2 > spec", ...proof);
    expect((await repo.jobRunning(`echo 'grep 2 $1' > run.sh`, ...proof)).proof.passed).toBe(false);
  },
);

test.skipIf(skipToolchain("make"))("a downloaded tool that the user has upgraded is seen", async () => {
  const Makefile = "test: gen.h\n\tcmp gen.h wanted\ngen.h: bin/tool\n\tbin/tool > $@\n";
  await using repo = await sandbox({ files: { ".gitignore": "bin\ngen.h\n", Makefile, wanted: "" } });
  repo.write("bin/tool", "#!/bin/sh\necho old\n");
  await repo.sh("chmod +x bin/tool; make gen.h; sleep 0.05; perl -pi -e s/old/new/ bin/tool");
  expect((await repo.jobRunning("echo old > wanted", "--proof", "make")).proof.passed).toBe(false);
});

test.skipIf(skipToolchain("cargo"))("a program that Cargo no longer makes is gone", async () => {
  const manifest = '[package]\nname = "app"\nversion = "0.1.0"\n';
  const files = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": manifest,
    "src/main.rs": "fn main() {}\n",
  };
  await using repo = await sandbox({ files });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  const proof = "cargo build --offline && target/debug/app";
  await repo.sh(proof);
  const passes = async (edit) => (await repo.jobRunning(edit, "--proof", proof)).proof.passed;
  expect([await passes("echo >> Cargo.toml"), await passes("perl -pi -e s/app/tool/ Cargo.toml")]).toEqual([
    true,
    false,
  ]);
});

test.skipIf(skipToolchain("cargo"))("a file that Cargo's build script no longer writes is gone", async () => {
  const files = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "my-app"\nversion = "0.1.0"\n',
    "build.rs": `fn main() {
  std::fs::write(std::env::var("OUT_DIR").unwrap() + "/old.rs", "fn main() {}").unwrap();
}\n`,
    "src/main.rs": 'include!(concat!(env!("OUT_DIR"), "/old.rs"));\n',
  };
  await using repo = await sandbox({ files });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  const proof = "cargo run --offline";
  await repo.sh(proof);
  const passes = async (edit) => (await repo.jobRunning(edit, "--proof", proof)).proof.passed;
  expect(await passes("echo >> build.rs")).toBe(true);
  expect(await passes("perl -pi -e s/old/new/ build.rs")).toBe(false);
});

test.skipIf(skipToolchain("tsc54", "tsc58")).each([
  ["tsc54", {}],
  ["tsc54", { incremental: true }],
  ["tsc58", {}],
  ["tsc58", { incremental: true, tsBuildInfoFile: "node_modules/.tmp/a.tsbuildinfo" }],
])("%s -b with %j sees a change to a file that is only imported", async (tsc, options) => {
  const reading = { lib: ["es5"], module: "preserve", resolveJsonModule: true };
  const compilerOptions = { outDir: "build", ...reading, ...options };
  await using repo = await sandbox({
    files: {
      ".gitignore": "build\nnode_modules\n*.tsbuildinfo\n",
      "tsconfig.json": JSON.stringify({ compilerOptions, include: ["src"] }),
      "src/a.ts": 'import d from "./d.json";\nexport const n: number = d.n;\n',
      "src/d.json": '{"n": 1}',
    },
  });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  await repo.sh(`${tsc} -b`);
  const passes = async (n) =>
    (await repo.jobRunning(`echo '{"n": ${n}}' > src/d.json`, "--proof", `${tsc} -b`)).proof.passed;
  expect([await passes(true), await passes(2)]).toEqual([false, true]);
});

test.skipIf(skipToolchain("go", "cc", "make")).each([
  ["an object from another header", "v.h", "#define V 1"],
  ["a pass, under a makefile's own GOFLAGS", "run.sh", "true"],
])("Go does not recall %s", async (_, file, good) => {
  await using repo = await sandbox({
    files: {
      "go.mod": "module x\n\ngo 1.19\n",
      Makefile: "GOFLAGS := -mod=mod\ntest:\n\tgo test ./...\n",
      "v.h": "#define V 1\n",
      "run.sh": "true\n",
      [file]: file === "v.h" ? "#define V 0\n" : "false\n",
      "x/x.go": 'package x\n\n// #include "../v.h"\nimport "C"\n\nconst V = C.V\n',
      "x/x_test.go": `package x\n\nimport ("os/exec"; "testing")
func TestX(t *testing.T) { if V != 1 || exec.Command("sh", "../run.sh").Run() != nil { t.Fail() } }\n`,
    },
  });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  await repo.sh("git config claudor.proofControls false");
  const passes = async (edit) => (await repo.jobRunning(edit, "--proof", "make")).proof.passed;
  expect([await passes(`echo '${good}' > ${file}`), await passes("touch other")]).toEqual([true, false]);
});

test("a commit is not proved by another package's bundle of uncommitted source", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "dist\n", "a/src/x.js": "", "b/src/x.js": "" } });
  await repo.sh("mkdir a/dist b/dist; echo mine | tee a/src/x.js; echo mine | tee a/dist/i.js b/dist/i.js");
  const commit = async (name) => {
    const { id } = await repo.jobRunning("echo mine > wanted", "--proof", `cmp wanted ${name}/dist/i.js`);
    return (await repo.json("apply", id, "--branch", name)).error?.code;
  };
  expect([await commit("a"), await commit("b")]).toEqual(["proof_failed", undefined]);
});

const GENERATING_MAKEFILE = `test: t\n\t./t
t: main.o libx.a\n\t$(CC) -o $@ $^
libx.a: lib.o\n\tar rcs $@ $^
main.o: gen.h fixed.h
gen.h: gen.sh\n\tsh gen.sh > $@
fixed.h:\n\techo '#define F 1' > $@
`;

test.skipIf(skipToolchain("make", "cc")).each([
  ["a harmless edit", "echo >> Makefile; echo >> spec", true],
  ["a changed recipe", "perl -pi -e 's/gen.sh >/gen.sh | tr 1 2 >/' Makefile", false],
  ["a changed recipe without sources", "perl -pi -e 's/F 1/F 2/' Makefile", false],
  ["a dropped rule", "perl -0pi -e 's/^gen.h.*\\n.*\\n//m' Makefile", false],
  ["a generator's undeclared input", "echo 2 > spec", false],
  ["a call into another branch's part of an archive", "echo 'int h(); int f(){return h();}' > lib.c", false],
])("after %s, make's proof ends as a clean build does", async (_, edit, passes) => {
  await using repo = await sandbox({
    files: {
      ".gitignore": "*.[oah]\n/t\n",
      Makefile: GENERATING_MAKEFILE,
      spec: "1\n",
      "gen.sh": 'echo "#define G $(cat spec)"\n',
      "lib.c": "int f(){return 1;}\n",
      "main.c": '#include "gen.h"\n#include "fixed.h"\nint f(); int main(){return f() + G + F != 3;}\n',
    },
  });
  await repo.sh("make; echo 'int h(){return 1;}' | cc -xc -c -o h.o -; ar rs libx.a h.o");
  expect((await repo.jobRunning(edit, "--proof", "make")).proof.passed).toBe(passes);
});

const CONFIGURING_SCRIPT = `cmake_minimum_required(VERSION 3.16)
project(p C)
find_library(MATHS m)
configure_file(ver.h.in ver.h)
file(COPY inputs DESTINATION .)
add_executable(t main.c)
target_include_directories(t PRIVATE \${CMAKE_BINARY_DIR} first second vendor)
target_link_libraries(t \${MATHS})
`;

test.skipIf(skipToolchain("cmake", "cc", "make")).each(
  [
    ["a harmless edit", "echo 'set(X 1)' >> CMakeLists.txt", true],
    ["a dropped configure_file", "perl -ni -e 'print unless /configure_file/' CMakeLists.txt", false],
    ["a search for a missing library", "perl -pi -e 's/MATHS m/MATHS missing/' CMakeLists.txt", false],
    ["a deleted input", "rm inputs/one", false],
    ["an edited input", "echo bad > inputs/one", false],
    ["a header that hides another", "mkdir first; echo '#define K 2' > first/k.h", false],
    [
      "a library that the user has unpacked",
      "touch other",
      false,
      "echo '#define D 2' > vendor/d.h; touch -t 202001010000 vendor/d.h",
    ],
  ].map(([name, edit, passes, byUser = ""]) => [name, edit, passes, byUser]),
)("after %s, CMake's proof ends as a clean build does", async (_, edit, passes, byUser) => {
  await using repo = await sandbox({
    files: {
      ".gitignore": "build\nvendor\n",
      "CMakeLists.txt": CONFIGURING_SCRIPT,
      "ver.h.in": "#define V 1\n",
      "second/k.h": "#define K 1\n",
      "inputs/one": "good\n",
      "inputs/two": "",
      "main.c": '#include "ver.h"\n#include "k.h"\n#include "d.h"\nint main(){return V + K + D != 3;}\n',
    },
  });
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  repo.write("vendor/d.h", "#define D 1\n");
  const proof = "cmake --build build && build/t && grep good build/inputs/one";
  await repo.sh(`cmake -S . -B build && ${proof}; ${byUser}`);
  expect((await repo.jobRunning(edit, "--proof", proof)).proof.passed).toBe(passes);
});

test.each([
  ["a commit has renamed its source", "git mv src/util.py src/other.py; git commit -qm renamed"],
  ["its source was renamed and not committed", "git mv src/util.py src/other.py"],
])("the checkout's output proves nothing once %s", async (_, rename) => {
  await using repo = await sandbox({ files: { ".gitignore": "build\n", "src/util.py": "1\n" } });
  await repo.sh(`cp -R src build; ${rename}`);
  const { proof } = await repo.jobRunning("echo 'cat build/util.py' > use.sh", "--proof", "sh use.sh");
  expect([proof.passed, proof.output]).toEqual([false, expect.stringContaining("No such file")]);
});

test("output that was built after a source of its name was deleted stays", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "dist\n", "src/index.js": "1\n" } });
  await repo.sh(`git mv src/index.js src/main.js; GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qm renamed
    mkdir dist; cp src/main.js dist/index.js`);
  const { proof } = await repo.jobRunning("echo 'cat dist/index.js' > use.sh", "--proof", "sh use.sh");
  expect(proof.passed).toBe(true);
});

test("a commit is not proved by the build's copy of an untracked file", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "build\n", "src/a": "1\n" } });
  await repo.sh("echo 1 > src/table; cp -R src build");
  const { id } = await repo.jobRunning("echo 'cat build/table' > use.sh", "--proof", "sh use.sh");
  expect((await repo.run("apply", id, "--commit", "--prove")).code).toBe(3);
});

const BUILT_OUTSIDE = {
  ".gitignore": "vendor\nexternal\n",
  "t.c": "int f(void);\nint main(void) { return f(); }\n",
  Makefile: "check: $(O)/t.o $(O)/f.o\n\tcc -o $(O)/t $^ && $(O)/t\n$(O)/%.o: %.c\n\tcc -c -o $@ $<\n",
};
const returning = (value) => `echo 'int f(void) { return ${value}; }' >`;

test.skipIf(skipToolchain("make", "cc")).each(["vendor", "external"])(
  "an upgrade under %s with its archive's dates is seen by a build next to the checkout",
  async (folder) => {
    await using repo = await sandbox({ files: BUILT_OUTSIDE });
    const proof = ["--proof", `make O=../out VPATH=${folder}`];
    await repo.sh(`mkdir ../out ${folder}; ${returning(0)} ${folder}/f.c`);
    expect((await repo.jobRunning("echo >> t.c", ...proof)).proof.passed).toBe(true);
    await repo.sh(`${returning(1)} ${folder}/f.c; touch -t 202001010000 ${folder}/f.c`);
    expect((await repo.jobRunning("echo >> t.c", ...proof)).proof.passed).toBe(false);
  },
);

test.skipIf(skipToolchain("make", "cc"))(
  "what an agent built next to the checkout proves no other job",
  async () => {
    await using repo = await sandbox({ files: { ...BUILT_OUTSIDE, "f.c": "int f(void) { return 1; }\n" } });
    await repo.sh("mkdir ../out");
    await repo.jobRunning("echo >> t.c", "--proof", "make O=../out");
    await repo.jobRunning(`${returning(0)} f.c; make O=../out`);
    expect((await repo.jobRunning("echo >> t.c", "--proof", "make O=../out")).proof.passed).toBe(false);
  },
);

test.skipIf(skipToolchain("make", "cc")).each([
  ["make t.o f.o > $HOME/log 2>&1", false],
  ["make t.o f.o | tee -a ~/log", false],
  ["true && ~/bin/make t.o f.o > ~/log", false],
  ["make t.o f.o O=~/bin/out > ~/log", true],
])("whether `%s` compiles an unchanged source again: %p", async (proof, isCompiled) => {
  await using repo = await sandbox({
    files: { ".gitignore": "*.o\n", "t.c": "int t;\n", "f.c": "int f;\n" },
  });
  await repo.sh('mkdir ~/bin; ln -s "$(command -v make)" ~/bin; make t.o f.o');
  const isAsExpected = `grep -q t.c < $LOG && ${isCompiled ? "" : "!"} grep -q f.c < $LOG`;
  repo.write("check.sh", `LOG=$HOME/log; ${isAsExpected}\n`);
  const job = await repo.jobRunning("echo >> t.c", "--proof", `${proof}; sh check.sh`);
  expect(job.proof.passed).toBe(true);
});

test.skipIf(skipToolchain("cargo"))(
  "Cargo sees a path dependency that was unpacked after its build",
  async () => {
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
    await using repo = await sandbox({
      files: {
        ".gitignore": "target\nvendor\nCargo.lock\n",
        "Cargo.toml": `${manifest("p")}[dependencies]\nd = { path = "vendor/d" }\n`,
        "src/main.rs": "fn main() { assert_eq!(d::N, 1); }\n",
      },
    });
    repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
    repo.write("vendor/d/Cargo.toml", manifest("d"));
    repo.write("vendor/d/src/lib.rs", "pub const N: i32 = 1;\n");
    await repo.sh(
      "cargo run --offline; cd vendor/d/src; perl -pi -e s/1/2/ lib.rs; touch -t 202001010000 lib.rs",
    );
    const { proof } = await repo.jobRunning("echo >> src/main.rs", "--proof", "cargo run --offline");
    expect([proof.passed, proof.output]).toEqual([false, expect.stringMatching(/left: `?2/)]);
  },
);
