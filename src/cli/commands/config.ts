import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { GENERAL_SETTINGS, SETTINGS, variableFor } from "../../config/definitions.ts";
import { parseSettingKey, saveSetting } from "../../config/edit-settings.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { HOSTS_AND_SETTINGS } from "../../operations/hosts.ts";
import { table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { command } from "../command.ts";

function describe(settings: Settings, key: string) {
  const found = settings.find(key);
  const defaultModel = /^\w+\.model$/.test(key) ? AGENTS[key.split(".")[0] as AgentName].defaultModel : null;
  return {
    key,
    value: found?.value ?? SETTINGS[key]?.fallback ?? defaultModel,
    source: found?.source ?? "default",
    from: found?.from ?? null,
    variable: variableFor(key),
    help: SETTINGS[key]?.help,
  };
}

export default {
  config: command(HOSTS_AND_SETTINGS.config, {
    standalone: true,
    verbatim: true,
    async run({ args: [name, value], flags, cwd }) {
      if (flags.unset && (name === undefined || value !== undefined))
        throw usageError("--unset takes one key.", "claudor config proof --unset");
      const key = name === undefined ? undefined : parseSettingKey(name);
      if (key && (flags.unset || value !== undefined))
        await saveSetting(key, value ?? null, { cwd, global: !!flags.global });
      const settings = await loadSettings(cwd);
      if (key) return describe(settings, key);
      const all = Object.keys(SETTINGS).map((key) => describe(settings, key));
      return all.filter(({ key, value }) => value !== null || key in GENERAL_SETTINGS);
    },
    text: (shown) =>
      table(
        [shown]
          .flat()
          .map(({ key, value, source, from }) => [
            key,
            value ? oneLine(value) : "(not set)",
            source === "config" ? `git config (${from})` : (from ?? source),
          ]),
      ),
  }),
};
