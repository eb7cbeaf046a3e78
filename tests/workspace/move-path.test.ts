import { expect, test } from "bun:test";
import { decode, encode } from "../../src/git/bytes.ts";
import { relocateText } from "../../src/workspace/environment/moving/relocate-text.ts";
import { bytesMover, pathMover } from "../../src/workspace/move-path.ts";

test("a path moves by whole components, in each spelling and notation", () => {
  const move = pathMover(["/a/my app", "/link/app"], "/c/my app");
  expect(move("/a/my app:/link/app/bin -I/link/app/src file:///a/my%20app/x \\/link\\/app /a/my\\ app")).toBe(
    "/c/my app:/c/my app/bin -I/c/my app/src file:///c/my%20app/x \\/c\\/my app /c/my\\ app",
  );
  for (const other of ["/link/app2", "/link/app.git", "/b/link/app", "/x-y/link/app", "/link/appé"]) {
    expect(move(other)).toBe(other);
  }
});

test("a copy inside the checkout is not moved again", () => {
  const move = pathMover(["/home/a"], "/home/a/state/a");
  expect(move("/home/a/src /home/a/state/a/src")).toBe("/home/a/state/a/src /home/a/state/a/src");
});

test.each(["plain", "voilà"])(
  "a script from the folder %s still starts in a copy whose path has a space",
  (name) => {
    const move = bytesMover(new Map([[encode(`/a/${name}/app`), encode("/my copy/app")]]));
    const script = decode(relocateText(encode(`#!/a/${name}/app/bin/node\nrun()\n`), move));
    expect(script).toBe("#!/usr/bin/env -S '/my copy/app/bin/node'\nrun()\n");
  },
);
