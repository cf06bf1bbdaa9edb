# Types $1 and a tab into a real zsh, and leaves what the line has become in the file "line".
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)ROOT}/completions \$fpath); autoload compinit; compinit -u -D"
zpty -w shell "tell() { print -r -- \$BUFFER >line; exit; }; zle -N tell; bindkey '^T' tell"
zpty -w shell 'print ${:-rea}dy'
zpty -r -m shell seen '*ready*'
zpty -w -n shell "$1"$'\t\024'
while zpty -r shell seen; do :; done
