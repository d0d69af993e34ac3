// Package cmdexe parses the language of cmd.exe, and never runs any of it.
//
// cmd expands %NAME% in a whole line before it looks for quotes and operators, so a value can hold
// syntax, and a line can depend on the lines before it. A Parser therefore yields one statement at
// a time, and asks its caller for variables as it goes.
package cmdexe

// A Node is a *Command, *List, *Pipeline, *Group, *If or *For.
type Node interface{ node() }

// A Command calls a built-in command or a program.
type Command struct {
	// Name has no quotes. A switch or path that was glued to it, as in rd/s or cd.., is in Tail.
	Name string
	// Tail is the rest of the command, less carets and redirections. Each program splits it in its
	// own way: see Fields and Argv.
	Tail      string
	Redirects []Redirect
}

// A Redirect connects a stream to a file. Those that only join two streams are left out.
type Redirect struct {
	Stream byte   // '0' to '9'
	Op     string // "<", ">" or ">>"
	Target string // without quotes
}

// A List is commands joined by &, && and ||, or by line breaks inside parentheses.
type List struct{ Items []Node }

// A Pipeline is commands joined by |.
type Pipeline struct{ Stages []Node }

// A Group is a list in parentheses.
type Group struct {
	Body      *List
	Redirects []Redirect
}

// An If is an if command. Its condition has no effects and is not kept. Else may be nil.
type If struct{ Then, Else Node }

// A For is a for command.
type For struct {
	// Dirs, Recursive, Lines and Range are the switches /D, /R, /F and /L.
	Dirs, Recursive, Lines, Range bool
	// Option is the folder after /R or the options after /F, without quotes.
	Option string
	Var    rune
	Set    string // the text in parentheses
	Body   Node
}

func (*Command) node()  {}
func (*List) node()     {}
func (*Pipeline) node() {}
func (*Group) node()    {}
func (*If) node()       {}
func (*For) node()      {}
