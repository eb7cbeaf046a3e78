import { expect, test } from "bun:test";
import { picture } from "../../scripts/picture.ts";
import { terminalSvg } from "../../scripts/terminal-svg.ts";

const words = (svg: string) =>
  [...svg.matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => text.replaceAll("\u00a0", " "));

test("the picture's script has a bad change held, and its correction proved, approved and committed", async () => {
  expect(words(await picture()).join(" ")).toMatch(
    /tests altered.*claudor resume.*APPROVED.*Proof passed.*Committed/,
  );
});

test("output stays text in the picture, and wraps at 80 columns", () => {
  const svg = terminalSvg(`\x1b[32m<b>\x1b[39m &\n${"x".repeat(81)}`, "title");
  expect(words(svg)).toEqual(["title", "&lt;b&gt;", "&amp;", "x".repeat(80), "x"]);
});
