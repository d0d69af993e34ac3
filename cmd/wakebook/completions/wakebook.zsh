#compdef wakebook

_wakebook() {
	local -a answer choices
	answer=("${(@f)$(command wakebook complete -- ":${(Q)PREFIX}" "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)}")
	case $answer[1] in
	words)
		choices=("${(@)answer[2,-1]/$'\t'/:}")
		_describe wakebook choices
		;;
	files) compset -P '--[^=]#='; _files ;;
	folders) compset -P '--[^=]#='; _files -/ ;;
	programs) _command_names -e ;;
	esac
}

# From a folder of $fpath this file is the function's body. Under eval it only defines it.
if [[ $funcstack[1] == _wakebook ]]; then
	_wakebook "$@"
else
	compdef _wakebook wakebook
fi
