# Reads what man.sh gathers, and prints the template with each @PART@ filled in.

function plain(text,    result, i, character) {
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        if (character == "`")
            result = result ((in_code = !in_code) ? "\\fB" : "\\fR")
        else
            result = result (character in escapes ? escapes[character] : character)
    }
    return "\\&" result
}

function bold(text) { return "\\fB" plain(text) "\\fR" }

function after_first_word(text) {
    sub(/^ *[^ ]+ */, "", text)
    return text
}

BEGIN {
    escapes["\\"] = "\\e"; escapes["-"] = "\\-"; escapes["'"] = "\\(aq"; escapes["^"] = "\\(ha"; escapes["~"] = "\\(ti"
    escapes["|"] = "|\\:"; escapes["/"] = "/\\:" # long choices and paths may break there
}

NR == 1 { parts["VERSION"] = $2; next }
$0 == "STAGES" { in_stages = 1; next }

in_stages && NF == 0 { in_footer = 1; parts["STAGES"] = parts["STAGES"] ".PP\n"; next }
in_footer { parts["STAGES"] = parts["STAGES"] plain($0) "\n"; next }
in_stages && /^[^ ]/ {
    parts["STAGES"] = parts["STAGES"] ".TP\n" bold($1) " " plain(after_first_word($0)) "\n"
    stage_lines = 0
    next
}
in_stages {
    sub(/^ +/, "")
    parts["STAGES"] = parts["STAGES"] (stage_lines++ ? ".br\n" : "") plain($0) "\n"
    next
}

/^usage: / {
    command = $3
    operands = after_first_word(after_first_word(after_first_word($0)))
    parts["SYNOPSIS"] = parts["SYNOPSIS"] ".SY \"rigpipe " command "\"\n" plain(operands) "\n"
    getline
    getline
    parts["COMMANDS"] = parts["COMMANDS"] ".TP\n" bold(command) "\n" plain($0) "\n"
    next
}

match($0, /^  (-., )?--[^ ]+ /) {
    option = substr($0, 3, RLENGTH - 3)
    help = substr($0, RLENGTH + 1)
    match(help, /^[^ ]*/)
    value = substr(help, 1, RLENGTH)
    help = substr(help, RLENGTH + 1)
    if (help !~ /[^ ]/)
        getline help
    sub(/^ +/, "", help)
    if (option in users) {
        users[option] = users[option] ", " command
    } else {
        users[options[++option_count] = option] = command
        entries[option] = ".TP\n" bold(option) " \\fI" plain(value) "\\fR\n" plain(help) "\n"
    }
}

# Each option is listed once, under the commands that share it.
END {
    for (i = 1; i <= option_count; i++) {
        group = users[options[i]]
        if (!(group in members))
            groups[++group_count] = group
        members[group] = members[group] entries[options[i]]
    }
    for (i = 1; i <= group_count; i++)
        parts["OPTIONS"] = parts["OPTIONS"] ".SS \"For " groups[i] "\"\n" members[groups[i]]

    while ((getline line < template) > 0) {
        sub(/@VERSION@/, parts["VERSION"], line)
        sub(/@DATE@/, date, line)
        if (line ~ /^@[A-Z]+@$/)
            printf "%s", parts[substr(line, 2, length(line) - 2)]
        else
            print line
    }
}
