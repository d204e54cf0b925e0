#compdef rigpipe
# The completions come from the script for bash.
local script=${functions_source[_rigpipe]:A:h:h:h}/bash-completion/completions/rigpipe
local current=$PREFIX
[[ -n $compstate[quote] ]] || current=${(Q)current}
local -a answer=("${(@f)$(bash $script "${(@Q)words[1,CURRENT-1]}" "$current")}")
local -a offers=("${(@)${(@)answer[3,-1]%$'\t'}/$'\t'/:}") suffix=()
local -a keys=(${(M)offers:#*=}) whole=(${offers:#*=})
local result=1

local lead=${current:0:$answer[1]}
if [[ -n $compstate[quote] ]]; then
    suffix=(-S ' ') # with a suffix of ours, zsh leaves a pipeline's quote open
else
    lead=${lead:+${(q)lead}} # as PREFIX spells it
fi
compset -p $#lead
_describe rigpipe whole $suffix -- keys -S '' && result=0
if [[ $answer[2] == files ]]; then
    _path_files -/ && result=0
    _path_files -g '*(-^/)' $suffix && result=0
fi
return result
