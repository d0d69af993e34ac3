# Completion of wakebook for fish.

function __wakebook_answer
    set -l earlier (commandline --current-process --tokenize --cut-at-cursor)
    set -e earlier[1]
    set -l word (commandline --current-token --cut-at-cursor)
    command wakebook complete -- ":$word" $earlier 2>/dev/null
end

function __wakebook_wants
    set -l answer (__wakebook_answer)
    test "$answer[1]" = $argv[1]
end

function __wakebook_words
    set -l answer (__wakebook_answer)
    set -e answer[1]
    string join \n -- $answer
end

complete --command wakebook --erase
complete --command wakebook --no-files --arguments '(__wakebook_words)'
complete --command wakebook --condition '__wakebook_wants files' --force-files
complete --command wakebook --condition '__wakebook_wants folders' --arguments '(__fish_complete_directories)'
complete --command wakebook --condition '__wakebook_wants programs' --arguments '(__fish_complete_command)'
