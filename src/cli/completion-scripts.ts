// Each passes the words so far to `__complete`, and so knows of no command or flag. None evaluates what comes back.

const bash = `_taintwarden() {
  local -a words
  local typed=\${COMP_LINE:0:COMP_POINT} line flag=
  # COMP_WORDS is also split at = and :, which flags and contexts hold.
  read -a words <<<"\${typed//[\\"\\']/}"
  [[ $typed == *[^\\\\]' ' ]] && words+=('')
  local current=\${words[\${#words[@]}-1]}
  [[ $current == --*=* ]] && flag=\${current%%=*}=
  COMPREPLY=()
  while IFS=$'\\t' read -r line _; do
    case $line in
      :0) ;;
      :*) compopt +o default 2>/dev/null ;;
      *) line=$flag$line; COMPREPLY+=("\${line#"\${current%"$2"}"}") ;;
    esac
  done <<<"$(command taintwarden __complete -- "\${words[@]:1}" 2>/dev/null || echo :0)"
}
complete -o default -F _taintwarden taintwarden
`;

const zsh = `#compdef taintwarden
_taintwarden() {
  local -a lines
  lines=("\${(@f)$(command taintwarden __complete -- "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)}")
  compset -P 1 '--*='
  if [[ $lines[-1] == :0 ]]; then
    _files
  else
    lines=("\${(@)lines[1,-2]//:/\\\\:}")
    lines=("\${(@)lines/$'\\t'/:}")
    _describe value lines
  fi
}
if [[ $funcstack[1] == _taintwarden ]]; then _taintwarden; else compdef _taintwarden taintwarden; fi
`;

const fish = `function __taintwarden_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l lines (command taintwarden __complete -- $words "$current" 2>/dev/null)
    if test "$lines[-1]" = :0
        set lines (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current")) :0
    end
    for line in $lines[..-2]
        printf '%s%s\\n' "$flag" $line
    end
end
complete -c taintwarden -f -a '(__taintwarden_complete)'
`;

export const SCRIPTS = { bash, zsh, fish };
