# Completion of wakebook for bash 3.2 and later. It needs no bash-completion package.

_wakebook() {
	local word=$2 kind line IFS=$'\n'
	local earlier=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
	COMPREPLY=()
	{
		read -r kind
		while read -r line; do
			COMPREPLY+=("${line%%$'\t'*}")
		done
	} < <(command wakebook complete -- ":$word" ${earlier[@]+"${earlier[@]}"} 2>/dev/null)

	# Readline lists and quotes paths by itself, when asked to and given no words. In bash 3.2 it always does.
	case $kind in
	words) compopt +o default ;;
	folders) compopt +o default -o dirnames ;;
	programs) while read -r line; do COMPREPLY+=("$line"); done < <(compgen -c -- "$word") ;;
	esac 2>/dev/null
	return 0
}

complete -o default -F _wakebook wakebook
