// Each script passes the words typed so far to `claudor complete`, so it never needs regenerating. What comes back
// is read line by line and never expanded, because a description may be a job's title.

/** The answer that leaves the completion to the shell's own file names. */
export const FILES = "<files>";

// Keeps to bash 3.2, which is the one that macOS has.
const bash = `_claudor() {
  local word description
  COMPREPLY=()
  while IFS=$'\\t' read -r word description; do
    [[ $word == '${FILES}' ]] || COMPREPLY+=("$word")
  done < <(command claudor complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _claudor claudor`;

const zsh = `#compdef claudor
_claudor() {
  local -a lines
  lines=(\${(f)"$(command claudor complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if [[ $lines[1] == '${FILES}' ]]; then
    compset -P '--*='
    _files
  else
    lines=("\${(@)lines/$'\\t'/:}")
    _describe -V claudor lines
  fi
}
if [[ $funcstack[1] == _claudor ]]; then _claudor; else compdef _claudor claudor; fi`;

const fish = `function __claudor_complete
    set -l typed (commandline --current-process --cut-at-cursor --tokenize)
    set -l current (commandline --current-token --cut-at-cursor)
    set -e typed[1]
    command claudor complete -- $typed "$current" 2>/dev/null
end
complete -c claudor --no-files --keep-order --arguments '(__claudor_complete | string match -v "${FILES}")'
complete -c claudor --force-files --condition 'contains -- "${FILES}" (__claudor_complete)'`;

export const SCRIPTS = { bash, zsh, fish };
