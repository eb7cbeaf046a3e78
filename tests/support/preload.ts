import { setDefaultTimeout } from "bun:test";
import { compile } from "../../scripts/compile.ts";

setDefaultTimeout(60_000);
await compile();
