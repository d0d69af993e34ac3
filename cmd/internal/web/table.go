package web

// A verb is one that the page may run.
type verb struct {
	flags   string // those that it may be given, with spaces between
	lines   bool   // it prints one object a line
	changes bool   // it is finished even if the page goes away
}

// verbs leaves out whatever runs a program, or names a file to read settings from.
func verbs() map[string]verb {
	const work, change = "session call turns include-ambiguous ", "confirm plan any-branch "
	const which = "host since state expiring limit "
	confirmed := verb{flags: "confirm", changes: true}
	return map[string]verb{
		"status":        {},
		"workspaces":    {lines: true},
		"doctor":        {flags: "quick"},
		"audit summary": {flags: "since by team"},
		"verify":        {flags: "content"},
		"seal":          {changes: true},

		"log":      {flags: "type limit", lines: true},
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
		"hygiene catalog": {flags: "dry-run"},
		"hygiene scan":    {changes: true},
		"hygiene prune":   {changes: true},
		"hygiene plan":    {flags: "decisions", changes: true},
		"hygiene apply":   {flags: "plan token confirm dry-run", changes: true},
		"hygiene restore": {flags: "run confirm dry-run", changes: true},

		"sessions list":      {flags: which + "titles", lines: true},
		"sessions search":    {flags: which, lines: true},
		"sessions show":      {flags: "brief"},
		"sessions archive":   confirmed,
		"sessions unarchive": confirmed,
		"sessions delete":    confirmed,
		"sessions recover":   confirmed,
		"sessions purge":     confirmed,
		"retained list":      {lines: true},
		"retained restore":   {flags: "to confirm", changes: true},
		"retained remove":    confirmed,

		"backup list":    {lines: true},
		"backup create":  {changes: true},
		"backup verify":  {},
		"backup restore": {flags: "to confirm", changes: true},

		"team status": {flags: "offline"},
		"team push":   {changes: true},
		"team pull":   {changes: true},
	}
}
