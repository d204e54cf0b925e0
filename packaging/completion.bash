# shellcheck shell=bash
# Completion for rigpipe. Commands, options, stages and workloads come from the help of the program being completed.
#
# Bash sources this file. Other shells run `bash THIS PROGRAM WORD... CURRENT`, which prints these lines:
#   how many leading characters of CURRENT are not being completed
#   "files" if file names complete the rest too, else "words"
#   for each completion, the word, a tab and its description

# The functions up to _rigpipe_consider set these variables of their caller:
#   lead    the start of the current word, which stays
#   rest    the part that is being completed
#   kind    "files" or "words"
#   offers  the completions

_rigpipe_offer() {
    [[ $1 != "$rest"* ]] || offers+=("$1"$'\t'"${2-}")
}

# Moves the start of `rest`, through the last of the characters in $1, to `lead`.
_rigpipe_pass() {
    local after=${rest##*["$1"]}
    lead+=${rest%"$after"} rest=$after
}

# Completes a value from its usage text, such as FILE or srgb|G.
_rigpipe_value() {
    local choice choices
    [[ ! $1 =~ INPUT|PATH|FILE|DIR ]] || kind=files
    [[ $1 == *'|'* ]] || return 0
    IFS='|' read -ra choices <<<"$1"
    for choice in "${choices[@]}"; do
        [[ ! $choice =~ ^[[:lower:][:digit:]_-]+$ ]] || _rigpipe_offer "$choice"
    done
}

_rigpipe_stages() {
    local name summary
    while read -r name _ && [[ $name ]] && read -r summary; do
        _rigpipe_offer "$name" "$summary"
    done < <("$program" stages 2>/dev/null)
}

_rigpipe_pipeline() {
    local said help usage item key=
    in_pipeline=1
    _rigpipe_pass $'|\n'
    read -ra said <<<"$rest."
    _rigpipe_pass $' \t'
    if ((${#said[@]} < 2)); then
        _rigpipe_stages
        return
    fi
    [[ $rest != *=* ]] || key=${rest%%[@=]*}
    _rigpipe_pass '='
    help=$("$program" stages -- "${said[0]}" 2>/dev/null)
    read -ra usage <<<"$help"
    for item in "${usage[@]:1}"; do
        item=${item//[][]/}
        # A list of choices that is too long for the usage line is at the start of the value's help.
        [[ $item == *[=\|]* || ! $help =~ "    $item: "([^[:space:]]*\|[^[:space:]]*) ]] || item=${BASH_REMATCH[1]}
        [[ $item == *=* ]] || item=value=$item
        if [[ $item == "$key="* || (! $key && $item == value=* && ${#said[@]} == 2) ]]; then
            _rigpipe_value "${item#*=}"
            [[ $item != *=PATTERN ]] || kind=files
        elif [[ ! $key && $item != value=* ]]; then
            _rigpipe_offer "${item%%=*}="
        fi
    done
}

# Takes the command, and the words between it and the current one.
_rigpipe_arguments() {
    local command=$1 previous=${*: -1} help line name workload
    local option='^  ((-.), )?(--[^ ]+) ([^ ]*) *(.*)' long=() indent=$'\n                              '
    local -A values=() helps=()
    help=$("$program" "$command" --help 2>/dev/null) || return 0
    while IFS= read -r line; do
        [[ $line =~ $option ]] || continue
        name=${BASH_REMATCH[3]}
        long+=("$name") values[$name]=${BASH_REMATCH[4]} helps[$name]=${BASH_REMATCH[5]}
        [[ $previous != "${BASH_REMATCH[2]:-$name}" ]] || previous=$name
    done <<<"${help//"$indent"/ }"

    if [[ $rest == --*=* ]]; then
        previous=${rest%%=*} lead=${rest%%=*}= rest=${rest#*=}
    fi
    if [[ $previous == --pipeline && ${values[--pipeline]-} ]]; then
        _rigpipe_pipeline
    elif [[ $previous && ${values[$previous]-} ]]; then
        _rigpipe_pass '='
        _rigpipe_value "${values[$previous]}"
    elif [[ $rest == -* || $lead ]]; then
        for name in "${long[@]}" --help; do
            [[ $lead ]] || _rigpipe_offer "$name" "${helps[$name]-}"
        done
    elif [[ $command == stages ]]; then
        _rigpipe_stages
    elif [[ $command == bench ]]; then
        # The error for an unknown workload ends with the list of workloads.
        line=$("$program" bench '?' 2>&1)
        for workload in ${line##*:}; do
            _rigpipe_offer "$workload"
        done
    elif [[ $help == "usage: rigpipe $command INPUT"* ]]; then
        _rigpipe_pass '='
        kind=files
    fi
}

# Takes the program and the earlier words, all unquoted. The current word is in `rest`.
_rigpipe_consider() {
    local program=${1/#\~\//$HOME/} IFS=$' \t\n' line
    lead='' kind=words offers=()
    if (($# > 1)); then
        _rigpipe_arguments "${@:2}"
    elif [[ $rest == -* ]]; then
        _rigpipe_offer --help
        _rigpipe_offer --version
    else
        while IFS= read -r line && [[ $line != 'For example'* ]]; do
            [[ ! $line =~ ^\ \ ([^ ]+)\ +(.*) ]] || _rigpipe_offer "${BASH_REMATCH[@]:1}"
        done < <("$program" --help 2>/dev/null)
    fi
}

# Fills `words`, `rest` and the open `quote`. Bash's own COMP_WORDS keeps the quotes, and splits at = : and @.
_rigpipe_split() {
    local i character escaped='' begun=''
    for ((i = 0; i < ${#1}; i++)); do
        character=${1:i:1}
        if [[ $escaped ]]; then
            escaped=
            [[ $character == $'\n' ]] || rest+=$character begun=1
        elif [[ $character == \\ && $quote != \' ]]; then
            escaped=1
        elif [[ $character == "$quote" ]]; then
            quote=
        elif [[ ! $quote && $character == [\'\"] ]]; then
            quote=$character begun=1
        elif [[ ! $quote && $character == [[:space:]] ]]; then
            [[ ! $begun ]] || words+=("$rest")
            rest='' begun=''
        else
            rest+=$character begun=1
        fi
    done
}

_rigpipe() {
    local words=() quote='' lead rest='' kind offers in_pipeline='' path i
    _rigpipe_split "${COMP_LINE:0:COMP_POINT}"
    _rigpipe_consider "${words[@]}"
    COMPREPLY=("${offers[@]%%$'\t'*}")
    if [[ $kind == files && $in_pipeline && $quote ]]; then
        while IFS= read -r path; do
            [[ -d $path ]] && COMPREPLY+=("$path/") || COMPREPLY+=("$path")
        done < <(compgen -f -- "$rest")
    elif [[ $kind == files ]]; then
        compopt -o default
    fi
    if ((${#COMPREPLY[@]} == 1)) && [[ $in_pipeline && $quote ]]; then
        # Bash closes the quote after a single completion. Given two, it inserts only their common start.
        [[ ${COMPREPLY[0]} == *[=/] ]] || COMPREPLY[0]+=' '
        COMPREPLY+=("${COMPREPLY[0]} ")
    elif ((COMP_TYPE == 63)); then
        return # bash is only listing the completions
    fi
    # Within quotes, bash replaces all that follows the opening one.
    for i in "${!COMPREPLY[@]}"; do
        COMPREPLY[i]=${2%"$rest"}${COMPREPLY[i]}
    done
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    rest=${*: -1}
    _rigpipe_consider "${@:1:$#-1}"
    printf '%s\n' "${#lead}" "$kind" "${offers[@]}"
else
    complete -F _rigpipe rigpipe
fi
