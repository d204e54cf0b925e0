# The completions come from the script for bash.
set --global __rigpipe_script (status dirname)/../../bash-completion/completions/rigpipe

function __rigpipe_offers
    set --local before (commandline --current-process --cut-at-cursor --tokenize)
    set --local current (commandline --current-token --tokenize | string collect)
    set --local answer (bash $__rigpipe_script $before "$current")
    set --local lead (string sub --length $answer[1] -- "$current" | string collect)
    set --local rest (string sub --start (math $answer[1] + 1) -- "$current")
    set --local offers $answer[3..-1]
    if test $answer[2] = files
        set --append offers (__fish_complete_path "$rest")
    end
    string join \n -- "$lead"$offers
end

complete --command rigpipe --no-files --arguments '(__rigpipe_offers)'
