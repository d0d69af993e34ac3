// Package effects works out what a tool call would do, without running it.
//
// Front ends for POSIX shells, PowerShell, cmd, patches and the file tools lower a call to one list of
// [Effect] values: reads, writes, deletions, git operations, system changes, network use and the unknown.
// What a native program does with its arguments is looked up in one table that every shell shares.
// The package holds no policy: whether an effect is acceptable is for the guard to say.
//
// Text that cannot be known before the call runs, such as the output of most programs, is written as
// [Hole]. Holes travel through variables, pipes and nested scripts like any other character, so a path
// keeps whatever part of it is known.
package effects
