// Package pwsh parses PowerShell 5.1 and 7 into a small syntax tree, and never runs any of it.
//
// It splits commands and arguments as PowerShell's own parser does, quirks included: "a"b is two
// arguments, a>b is one, and -Dx.y is a parameter and a word. It accepts some text that PowerShell
// refuses, which is harmless, since PowerShell runs no part of a script that has a syntax error.
package pwsh

// A Node is a statement or an expression: a pointer to one of the types in this file that say so.
type Node interface{ node() }

// A Script is a whole parsed text.
type Script struct {
	Body *Block
	// HereStrings locates the bodies of the here-strings, in order.
	HereStrings []Span
}

// A Span is the range [Start, End) of bytes in the source.
type Span struct{ Start, End int }

// A Block is a Node that lists statements. As an expression it is a script block.
// The begin, process, end and clean sections of a script block are joined in source order.
type Block struct {
	Params []Param
	Stmts  []Node
}

// A Param is a declared parameter of a function or script block.
type Param struct {
	Name    string
	Switch  bool
	Default Node // nil if none
	// Checks are the arguments of its attributes, which may hold script blocks.
	Checks []Node
}

// A Pipeline is a Node that joins stages with |. Only the first stage can be an expression.
type Pipeline struct{ Stages []Node }

// A Chain is a Node that joins pipelines with && and ||.
type Chain struct{ Links []Node }

// A Background is a Node for a statement that ends in &.
type Background struct{ X Node }

// A Command is a Node that calls a cmdlet, function, script or program.
type Command struct {
	Dot       bool // called with the dot operator, and so in the caller's scope
	Name      Node
	Args      []Node // expressions, *Parameter and *Verbatim
	Redirects []Redirect
}

// A Parameter is a Node for -Name or -Name:Value. The -- that ends parameters has the name "-".
type Parameter struct {
	Name  string
	Value Node // nil without a colon
}

// A Verbatim is a Node for the text after --%.
type Verbatim struct{ Text string }

// A Redirected is a Node for an expression whose output is redirected.
type Redirected struct {
	X         Node
	Redirects []Redirect
}

// A Redirect sends a stream to a file, or merges it into another stream if Target is nil.
type Redirect struct {
	Stream byte // '1' to '6', or '*' for all
	Append bool
	Target Node
}

// An Assign is a Node for = and the compound assignments, such as +=.
type Assign struct {
	Target Node
	Op     string
	Value  Node
}

// An If is a Node for if, elseif and else, and for the ternary operator.
type If struct{ Clauses []Clause }

// A Clause is a body and its condition, which is nil for else.
type Clause struct{ Cond, Body Node }

// A Switch is a Node for the switch statement.
type Switch struct {
	Subject Node
	File    bool // Subject names a file whose lines are matched
	Clauses []Clause
}

// A Loop is a Node for for, while and do. Init, Cond and Step may be nil.
type Loop struct {
	Init, Cond, Step Node
	Body             *Block
}

// A ForEach is a Node for the foreach statement.
type ForEach struct {
	Var  string
	In   Node
	Body *Block
}

// A Try is a Node for try, catch and finally. A trap is a Try with one handler and an empty body.
type Try struct {
	Body     *Block
	Handlers []*Block
	Finally  *Block // nil if none
}

// A Function is a Node that defines a function or filter.
type Function struct {
	Name string
	Body *Block
}

// A Class is a Node that defines a class or enum. Its members are the bodies of its methods and
// the initial values of its properties.
type Class struct {
	Name    string
	Members []Node
}

// A Flow is a Node for return, throw, exit, break and continue.
type Flow struct {
	Keyword string // in lower case
	Value   Node   // nil if none
}

// A Using is a Node for the using statement.
type Using struct {
	Kind string // in lower case: namespace, module or assembly
	Name Node
}

// A String is a Node for constant text, with quotes and escapes resolved. Numbers are bare strings.
type String struct {
	Value string
	Bare  bool // not written as a quoted string
}

// A Number is a Node for a numeric literal in an expression.
type Number struct{ Text string }

// An Expand is a Node for a string or bare word that holds variables or subexpressions.
type Expand struct{ Parts []Node }

// A Variable is a Node for $name, or for @name if Splat is set. Name keeps its scope or drive.
type Variable struct {
	Name  string
	Splat bool
}

// A Paren is a Node for (X).
type Paren struct{ X Node }

// A Sub is a Node for $(...), or for @(...) if Array is set.
type Sub struct {
	Body  *Block
	Array bool
}

// An Array is a Node for items joined by commas.
type Array struct{ Items []Node }

// A Hash is a Node for @{...}.
type Hash struct{ Pairs []Pair }

// A Pair is one entry of a hashtable.
type Pair struct{ Key, Value Node }

// A Type is a Node for a type literal. Name has no spaces or outer brackets.
type Type struct{ Name string }

// A Cast is a Node for [Type]X, and for an attribute with Args before X.
type Cast struct {
	Type string
	Args []Node
	X    Node
}

// A Member is a Node for X.Name or X::Name, which is a method call with Args if Call is set.
type Member struct {
	X, Name      Node
	Static, Call bool
	Args         []Node
}

// An Index is a Node for X[At].
type Index struct{ X, At Node }

// A Unary is a Node for a prefix or postfix operator. Op is in lower case, with a plain dash.
type Unary struct {
	Op string
	X  Node
}

// A Binary is a Node for a run of operators of one precedence, to be applied from the left.
// It is flat so that a long sum does not make a deep tree.
type Binary struct {
	First Node
	Rest  []Operand
}

// An Operand is an operator, in lower case and with a plain dash, and its right-hand side.
type Operand struct {
	Op string
	X  Node
}

func (*Block) node()      {}
func (*Pipeline) node()   {}
func (*Chain) node()      {}
func (*Background) node() {}
func (*Command) node()    {}
func (*Parameter) node()  {}
func (*Verbatim) node()   {}
func (*Redirected) node() {}
func (*Assign) node()     {}
func (*If) node()         {}
func (*Switch) node()     {}
func (*Loop) node()       {}
func (*ForEach) node()    {}
func (*Try) node()        {}
func (*Function) node()   {}
func (*Class) node()      {}
func (*Flow) node()       {}
func (*Using) node()      {}
func (*String) node()     {}
func (*Number) node()     {}
func (*Expand) node()     {}
func (*Variable) node()   {}
func (*Paren) node()      {}
func (*Sub) node()        {}
func (*Array) node()      {}
func (*Hash) node()       {}
func (*Type) node()       {}
func (*Cast) node()       {}
func (*Member) node()     {}
func (*Index) node()      {}
func (*Unary) node()      {}
func (*Binary) node()     {}
