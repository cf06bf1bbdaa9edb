# Completion for netbench. Commands, options and cases come from the program itself.
function __netbench_choices
    set -l words (commandline -opc)
    if contains -- -- $words
        return
    else if test (count $words) -eq 1
        $words[1] --help | string replace -rf '^  ([a-z]+)  +(.*)' '$1\t$2'
    else if string match -q -- '-*' (commandline -ct)
        $words[1] $words[2] --help 2>/dev/null |
            string replace -rf '^  (?:-., )?(--[a-z0-9-]+)(?: \S+)? *(.*)' '$1\t$2'
    else if contains -- $words[2] track time list
        $words[1] list 2>/dev/null | string replace -rf '^  (([^ /]+)/\S+) *(.*)' '$2\n$1\t$3'
    end
end

complete -c netbench -n 'test (count (commandline -opc)) -eq 1' -f
complete -c netbench -a '(__netbench_choices)'
