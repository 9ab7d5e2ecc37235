# shellcheck shell=bash
# Completes `ferry`, and each LSF name that leads to Ferry, from what their help says.

# The options in a help text, and the words that begin its indented lines.
_ferry_words() {
  if [[ $1 == -* ]]; then
    grep -oE -e '(^ +|[[,|] ?|  )--?[A-Za-z][A-Za-z-]*' | grep -oE -e '--?[A-Za-z][A-Za-z-]*'
  else
    sed -nE 's/^  ([a-z]+(, [a-z]+)?)( [a-z]+)?  +.*/\1/p' | tr -d ,
  fi
}

_ferry() {
  local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local ferry=ferry command=${COMP_WORDS[0]##*/} words=
  if [[ $command == ferry ]]; then
    ferry=${COMP_WORDS[0]}
    command=
    ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
  fi
  # A gateway that is away must not hang the shell.
  local ask=(env LSB_NTRIES=0 timeout 2 "$ferry")
  if [[ $typed == -* || -z $command || $before == badmin ]]; then
    local help=-h
    [[ $command != s* ]] || help=--help
    words=$("${ask[@]}" ${command:+"$command"} "$help" | _ferry_words "$typed")
  elif [[ $before == workspace ]]; then
    words="init status"
  elif [[ $before == token ]]; then
    words="create list revoke"
  elif [[ $before == -q ]]; then
    words=$("${ask[@]}" bqueues -w | awk 'NR > 1 { print $1 }')
  elif [[ $before == -clusters || $command =~ ^(drain|resume|abandon)$ ]]; then
    words=$("${ask[@]}" lsclusters -w | awk 'NR > 1 { print $1 }')
  elif [[ $command =~ ^(why|fetch|b(jobs|kill|peek|stop|resume|requeue|top|bot|hist))$ ]]; then
    words=$("${ask[@]}" bjobs -noheader -o jobid)
  fi 2>/dev/null
  # Not compgen -W, which would expand what a name holds.
  mapfile -t COMPREPLY < <(tr ' ' '\n' <<<"$words" | grep -xE '[[:alnum:]@._-]+' | sort -u |
    typed=$typed awk 'substr($0, 1, length(ENVIRON["typed"])) == ENVIRON["typed"]')
}

complete -o default -F _ferry ferry

# A real LSF's commands are left alone.
if [[ $(type -P bsub) == */* && -x $(dirname "$(type -P bsub)")/ferry-quick ]]; then
  # shellcheck disable=SC2046  # One word for each name.
  complete -o default -F _ferry $(ferry -h | sed -nE 's/^  ((b|ls)[a-z]+)  .*/\1/p' | grep -vx backup)
fi
