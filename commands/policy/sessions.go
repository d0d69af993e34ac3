package policy

// Who reviews a session's outputs before it is deleted.
const (
	ReviewOffline  = "offline"  // hygiene's value assessment
	ReviewEndpoint = "endpoint" // an OpenAI-compatible server
	ReviewDSH      = "dsh"      // the model that a running DeepSeek Harness is set to
)

// Sessions holds the settings of deleting sessions and retaining their outputs.
type Sessions struct {
	Review        string
	ReviewURL     string
	ReviewModel   string
	ReviewKeyEnv  string // the variable that holds the endpoint's key
	ReviewSeconds float64
	RemindDays    int // status reminds of files retained for longer; 0 is never
	CodexProgram  string
}

func defaultSessions() Sessions {
	return Sessions{Review: ReviewOffline, ReviewSeconds: 20, RemindDays: 30, CodexProgram: "codex"}
}
