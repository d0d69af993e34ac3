package web

// A verb is one that the page may run.
type verb struct {
	flags   string // those that it may be given, with spaces between
	lines   bool   // it prints one object a line
	changes bool   // it is finished even if the page goes away
}

// verbs leaves out whatever runs a program, or names a file to read settings from.
func verbs() map[string]verb {
	const work, change = "session call turns include-ambiguous ", "confirm exclude any-branch "
	return map[string]verb{
		"status":        {},
		"workspaces":    {lines: true},
		"doctor":        {flags: "quick"},
		"audit summary": {flags: "since until by session host"},
		"verify":        {flags: "content"},
		"seal":          {changes: true},

		"timeline": {flags: "limit"},
		"why":      {flags: "limit"},
		"points":   {flags: "limit", lines: true},
		"snapshot": {flags: "label", changes: true},
		"diff":     {flags: work + "path stat"},
		"undo":     {flags: work + change, changes: true},
		"restore":  {flags: change, changes: true},

		"guard check":   {flags: "tool"},
		"guard pending": {flags: "limit", lines: true},
		"guard rules":   {},
		"guard approve": {changes: true},

		"settings show":  {},
		"settings set":   {changes: true},
		"settings unset": {changes: true},

		"hygiene status":  {},
		"hygiene catalog": {},
		"hygiene scan":    {changes: true},
		"hygiene prune":   {changes: true},
		"hygiene plan":    {flags: "decisions", changes: true},
		"hygiene apply":   {flags: "plan token confirm dry-run", changes: true},
		"hygiene restore": {flags: "run confirm dry-run", changes: true},
	}
}
