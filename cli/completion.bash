# Completion of bora for bash-completion. The program itself knows what may come next.

_bora() {
  # shellcheck disable=SC2034 # _init_completion sets them all
  local cur prev words cword answer
  _init_completion -n =: || return
  __expand_tilde_by_ref 'words[0]'
  mapfile -t answer < <("${words[0]}" complete -- "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
  local whole=$cur kept=${answer[1]-}
  cur=${whole#"$kept"}
  COMPREPLY=("${answer[@]:2}")
  if [[ ${answer[0]-} == files ]]; then _filedir; fi
  COMPREPLY=("${COMPREPLY[@]/#/"$kept"}")
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
  # Bash replaces only what follows the word's last '=' or ':'.
  local breaks=${COMP_WORDBREAKS//[^=:]/}
  if [[ -n $breaks ]]; then COMPREPLY=("${COMPREPLY[@]#"${whole%"${whole##*["$breaks"]}"}"}"); fi
  return 0
}

complete -F _bora bora
