# Completion for netbench. Commands, options and cases come from the program itself.
function __netbench_ask
    set -l program (string replace -r '^~/' $HOME/ -- (commandline -opc)[1])
    $program $argv 2>/dev/null
end

# The words that the option before the cursor takes, if it takes one of a few.
function __netbench_values
    set -l words (commandline -opc)
    string match -qr -- '^--[a-z-]+$' $words[-1]; or return
    __netbench_ask $words[2] --help |
        string replace -rf -- "^  (?:-., )?$words[-1] (\S+\|\S+).*" '$1' | string split '|'
end

function __netbench_choices
    set -l words (commandline -opc)
    if contains -- -- $words
        return
    else if test (count $words) -eq 1
        __netbench_ask --help | string replace -rf '^  ([a-z]+)  +(.*)' '$1\t$2'
        printf '%s\n' --help --version
    else if string match -q -- '-*' (commandline -ct)
        __netbench_ask $words[2] --help |
            string replace -rf '^  (?:-., )?(--[a-z0-9-]+)(?: \S+)? *(.*)' '$1\t$2'
    else if not __netbench_values; and contains -- $words[2] track time list
        __netbench_ask list | string replace -rf '^  (([^ /]+)/\S+) *(.*)' '$2\n$1\t$3'
    end
end

complete -c netbench -n 'test (count (commandline -opc)) -eq 1; or __netbench_values >/dev/null' -f
complete -c netbench -a '(__netbench_choices)'
