package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"wakebook/events"
)

// OCSFVersion is the release of the Open Cybersecurity Schema Framework that the output follows.
const OCSFVersion = "1.5.0"

// An ocsfEnum is a value of one of the schema's enumerations, with its caption.
type ocsfEnum struct {
	id   int
	name string
}

// ocsfOther is the value, in every enumeration, whose caption the producer chooses.
const ocsfOther = 99

type ocsfEvent struct {
	CategoryUID  int          `json:"category_uid"`
	CategoryName string       `json:"category_name"`
	ClassUID     int          `json:"class_uid"`
	ClassName    string       `json:"class_name"`
	ActivityID   int          `json:"activity_id"`
	ActivityName events.Text  `json:"activity_name"`
	TypeUID      int          `json:"type_uid"`
	Time         int64        `json:"time"`
	SeverityID   int          `json:"severity_id"`
	Severity     string       `json:"severity"`
	Message      events.Text  `json:"message"`
	Metadata     ocsfMetadata `json:"metadata"`
	Device       ocsfEntity   `json:"device"`
	Actor        *ocsfActor   `json:"actor,omitempty"`

	API         *ocsfAPI      `json:"api,omitempty"`
	SrcEndpoint *ocsfEndpoint `json:"src_endpoint,omitempty"`
	Resources   []ocsfEntity  `json:"resources,omitempty"`
	File        *ocsfFile     `json:"file,omitempty"`

	StatusID      int         `json:"status_id,omitempty"`
	Status        events.Text `json:"status,omitempty"`
	StatusCode    string      `json:"status_code,omitempty"`
	StatusDetail  events.Text `json:"status_detail,omitempty"`
	Duration      int64       `json:"duration,omitempty"`
	ActionID      int         `json:"action_id,omitempty"`
	Action        events.Text `json:"action,omitempty"`
	DispositionID int         `json:"disposition_id,omitempty"`
	Disposition   events.Text `json:"disposition,omitempty"`
	IsAlert       bool        `json:"is_alert,omitempty"`
	Policy        *ocsfEntity `json:"policy,omitempty"`

	Unmapped any `json:"unmapped"`
}

type ocsfMetadata struct {
	Version        string      `json:"version"`
	Product        ocsfProduct `json:"product"`
	Profiles       []string    `json:"profiles"`
	UID            string      `json:"uid"`
	Sequence       uint64      `json:"sequence,omitempty"`
	EventCode      events.Text `json:"event_code"`
	CorrelationUID events.Text `json:"correlation_uid,omitempty"`
}

type ocsfProduct struct {
	Name    string `json:"name"`
	Vendor  string `json:"vendor_name"`
	Version string `json:"version,omitempty"`
}

// ocsfEntity is a device, policy, resource or session.
type ocsfEntity struct {
	Name   events.Text `json:"name,omitempty"`
	UID    events.Text `json:"uid,omitempty"`
	Type   string      `json:"type,omitempty"`
	TypeID *int        `json:"type_id,omitempty"`
}

type ocsfActor struct {
	AppName events.Text `json:"app_name"`
	Session *ocsfEntity `json:"session,omitempty"`
}

type ocsfAPI struct {
	Operation events.Text  `json:"operation"`
	Request   *ocsfRequest `json:"request,omitempty"`
}

type ocsfRequest struct {
	UID  events.Text            `json:"uid"`
	Data map[string]events.Text `json:"data,omitempty"`
}

type ocsfEndpoint struct {
	Service events.Text `json:"svc_name"`
	UID     events.Text `json:"uid"`
}

type ocsfFile struct {
	Name   events.Text `json:"name"`
	Path   events.Text `json:"path"`
	TypeID int         `json:"type_id"`
	Size   int64       `json:"size,omitempty"`
	Hashes []ocsfHash  `json:"hashes,omitempty"`
}

type ocsfHash struct {
	AlgorithmID int    `json:"algorithm_id"`
	Value       string `json:"value"`
}

// ocsfEncoder writes a line for each event, and before a point's a line for each of its changes.
type ocsfEncoder struct {
	voice  *Voice
	device ocsfEntity
	json   []byte
}

func newOCSFEncoder(v *Voice, s *Source) *ocsfEncoder {
	return &ocsfEncoder{voice: v, device: ocsfEntity{Name: events.Text(s.Machine), UID: events.Text(cmp.Or(s.Seal.Origin, "wakebook")), TypeID: new(0)}}
}

func (o *ocsfEncoder) add(b []byte, e *events.Event) (_ []byte, err error) {
	if o.json, err = AppendJSON(o.json[:0], e); err != nil {
		return nil, err
	}
	text := bytes.NewBuffer(b)
	enc := json.NewEncoder(text)
	enc.SetEscapeHTML(false)
	for i, change := range Changes(e) {
		if err := enc.Encode(o.fileActivity(e, i, &change)); err != nil {
			return nil, err
		}
	}
	call, isCall := CallOf(e)
	out := o.event(e, GravityOf(e, &call))
	if isCall {
		out.apiActivity(e, &call)
	} else {
		out.classify(ocsfEnum{0, "Uncategorized"}, ocsfEnum{0, "Base Event"}, ocsfEnum{ocsfOther, string(e.Type)})
	}
	out.Message, out.Metadata.Sequence, out.Unmapped = events.Text(o.voice.Line(e)), e.Seq, json.RawMessage(o.json)
	err = enc.Encode(out)
	return text.Bytes(), err
}

func (*ocsfEncoder) end(b []byte) []byte { return b }

func (o *ocsfEncoder) event(e *events.Event, g Gravity) *ocsfEvent {
	severity := [...]ocsfEnum{Routine: {1, "Informational"}, Noted: {2, "Low"}, Doubtful: {3, "Medium"}, Stopped: {4, "High"}, Forbidden: {5, "Critical"}}[g]
	return &ocsfEvent{
		Time: e.Time.UTC().UnixMilli(), SeverityID: severity.id, Severity: severity.name, Device: o.device, Actor: actor(e.Host, e.Session),
		Metadata: ocsfMetadata{
			Version: OCSFVersion, Product: ocsfProduct{"wakebook", "wakebook", o.voice.Version}, Profiles: []string{"host", "security_control"},
			UID: e.ID.String(), EventCode: events.Text(e.Type), CorrelationUID: events.Text(e.Call),
		},
	}
}

// actor returns nil if nothing is known of who acted.
func actor(host, session string) *ocsfActor {
	if session != "" {
		return &ocsfActor{events.Text(cmp.Or(host, "unknown")), &ocsfEntity{UID: events.Text(session)}}
	}
	if host != "" {
		return &ocsfActor{AppName: events.Text(host)}
	}
	return nil
}

func (out *ocsfEvent) classify(category, class, activity ocsfEnum) {
	out.CategoryUID, out.CategoryName, out.ClassUID, out.ClassName = category.id, category.name, class.id, class.name
	out.ActivityID, out.ActivityName, out.TypeUID = activity.id, events.Text(activity.name), class.id*100+activity.id
}

func (out *ocsfEvent) apiActivity(e *events.Event, call *Call) {
	activity := ocsfEnum{ocsfOther, string(e.Type)}
	switch call.Kind {
	case "read", "glob", "grep":
		activity = ocsfEnum{2, "Read"}
	case "write", "edit", "patch":
		activity = ocsfEnum{3, "Update"}
	}
	out.classify(ocsfEnum{6, "Application Activity"}, ocsfEnum{6003, "API Activity"}, activity)
	out.Actor = cmp.Or(out.Actor, actor("unknown", ""))
	out.SrcEndpoint = &ocsfEndpoint{out.Actor.AppName, out.Device.UID}
	out.API = &ocsfAPI{events.Text(cmp.Or(call.Tool, "unknown")), &ocsfRequest{UID: events.Text(cmp.Or(e.Call, e.ID.String()))}}
	if call.Command != "" {
		out.API.Request.Data = map[string]events.Text{"command": events.Text(call.Command)}
	}
	for _, name := range slices.Concat(call.Paths, call.Reads) {
		if name != "" {
			out.Resources = append(out.Resources, ocsfEntity{Name: events.Text(name), Type: "path"})
		}
	}
	out.outcome(call)
	if call.Decision != "" {
		out.verdict(call)
	}
}

func (out *ocsfEvent) outcome(call *Call) {
	switch out.Duration = call.DurationMs; call.Outcome {
	case "":
	case events.Succeeded:
		out.StatusID, out.Status = 1, "Success"
	case events.Failed:
		out.StatusID, out.Status = 2, "Failure"
	default:
		out.StatusID, out.Status = ocsfOther, events.Text(call.Outcome)
	}
	if call.ExitCode != nil {
		out.StatusCode = strconv.Itoa(*call.ExitCode)
	}
}

// verdict fills in the Security Control profile.
func (out *ocsfEvent) verdict(call *Call) {
	allowed, denied := ocsfEnum{1, "Allowed"}, ocsfEnum{2, "Denied"}
	action, disposition := ocsfEnum{ocsfOther, call.Decision}, ocsfEnum{ocsfOther, call.Decision}
	switch call.Decision {
	case events.Allowed:
		action, disposition = allowed, allowed
	case events.Reported:
		action, disposition = ocsfEnum{3, "Observed"}, ocsfEnum{15, "Detected"}
	case events.ApprovedDispatch:
		action, disposition = allowed, ocsfEnum{8, "Approved"}
	case events.ApprovalRejected:
		action, disposition = denied, ocsfEnum{25, "Rejected"}
	case events.Blocked, events.BlockedHard:
		action, disposition, out.IsAlert = denied, ocsfEnum{2, "Blocked"}, true
	}
	out.ActionID, out.Action, out.DispositionID, out.Disposition = action.id, events.Text(action.name), disposition.id, events.Text(disposition.name)
	out.Policy = &ocsfEntity{Name: events.Text(cmp.Or(strings.Join(call.Findings, ", "), "guard")), UID: events.Text(call.Policy)}
	out.StatusDetail = events.Text(strings.Join(call.Reasons, "; "))
}

// fileActivity describes the nth change of a point.
func (o *ocsfEncoder) fileActivity(e *events.Event, n int, change *events.Entry) *ocsfEvent {
	out, state, activity := o.event(e, Routine), &change.State, ocsfEnum{3, "Update"}
	switch change.Op {
	case events.Created:
		activity = ocsfEnum{1, "Create"}
	case events.Deleted:
		state, activity = cmp.Or(change.Was, state), ocsfEnum{4, "Delete"}
	}
	out.classify(ocsfEnum{1, "System Activity"}, ocsfEnum{1001, "File System Activity"}, activity)
	switch {
	case change.Attribution == events.ByRestore, change.Attribution == events.ByHygiene:
		out.Actor = actor("wakebook", "")
	case change.Session == "" || change.Session != e.Session:
		out.Actor = actor("unknown", change.Session)
	}
	out.Message = events.Text(string(change.Op) + " " + change.Path)
	out.Metadata.UID, out.Metadata.CorrelationUID = out.Metadata.UID+"/"+strconv.Itoa(n+1), events.Text(change.Call)
	out.File = &ocsfFile{Name: events.Text(path.Base(change.Path)), Path: events.Text(fullPath(e.Workspace, change.Path)), Size: state.Size}
	switch state.Kind {
	case events.File:
		out.File.TypeID = 1
	case events.Dir:
		out.File.TypeID = 2
	case events.Link:
		out.File.TypeID = 7
	}
	if !state.Secret && !state.Hash.IsZero() {
		const sha256 = 3
		out.File.Hashes = []ocsfHash{{sha256, state.Hash.String()}}
	}
	out.Unmapped = struct {
		Seq         uint64      `json:"seq"`
		Workspace   events.Text `json:"workspace"`
		Attribution events.Text `json:"attribution"`
	}{e.Seq, events.Text(e.Workspace), events.Text(change.Attribution)}
	return out
}

// fullPath joins a path to its workspace in the manner of the system that recorded it, which need not be this one.
func fullPath(root, rel string) string {
	if strings.HasPrefix(root, "/") {
		return path.Join(root, rel)
	}
	return root + `\` + strings.ReplaceAll(rel, "/", `\`)
}
