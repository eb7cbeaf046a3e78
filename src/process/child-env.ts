// `git rev-parse --local-env-vars` and its kin: a git hook exports these, and they point git at its repository.
const GIT_REPOSITORY =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|NAMESPACE|QUARANTINE_PATH|CONFIG|CONFIG_PARAMETERS)$/;

// These change what a Bun executable does, claudor's own included.
const BUN_RUNTIME = /^BUN_(OPTIONS|BE_BUN|FEATURE_FLAG_NO_ORPHANS|JSC_(forceRAMSize|useFTLJIT))$/;

/** The environment for any process that claudor starts. */
export function childEnv(): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && !GIT_REPOSITORY.test(name) && !BUN_RUNTIME.test(name)) env[name] = value;
  }
  return env;
}
