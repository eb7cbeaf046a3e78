import { expect, test } from "bun:test";
import { openStore, pinOwners } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";

test.each(["pause", "off"])(
  "pair %s works when the review that was in flight has been pruned",
  async (action) => {
    await using repo = await sandbox({ env: { CLAUDECODE: "1" } });
    await repo.sh("claudor pair on --agent grok --harness cursor-agent --model grok-4.7-high --yes");
    using store = openStore(repo);
    store.run(
      `UPDATE documents SET value = json_set(value, '$.inFlight', json('{"job":"pruned","tree":"t","files":1,"rechecked":[]}')) WHERE kind = 'continuous pairing'`,
    );
    expect(await repo.run("pair", action)).toMatchObject({ code: 0, stderr: "" });
    expect(pinOwners(repo).length === 0).toBe(action === "off");
  },
);
