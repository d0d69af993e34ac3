package events

// Types of the events about a team.
const (
	TypeTeamJoined    Type = "team.joined"
	TypeTeamDismissed Type = "team.dismissed"
	TypeTeamDropped   Type = "team.dropped"
)

// TeamJoined says that from now on the journal is sent to a server, under a name.
type TeamJoined struct {
	Machine string `msgpack:"machine"`
	Server  string `msgpack:"server"` // without credentials
}

// TeamDismissed says that a person has seen a machine's problems.
type TeamDismissed struct {
	Machine  string   `msgpack:"machine"`
	Problems []string `msgpack:"problems"` // their kinds
}

// TeamDropped is the intent to remove a machine's messages and its mirror. It keeps what the mirror could prove.
type TeamDropped struct {
	Machine string `msgpack:"machine"`
	Key     string `msgpack:"key,omitempty"`
	Seal    string `msgpack:"seal,omitempty"`
}

func (TeamJoined) EventType() Type    { return TypeTeamJoined }
func (TeamDismissed) EventType() Type { return TypeTeamDismissed }
func (TeamDropped) EventType() Type   { return TypeTeamDropped }
