package export

import (
	"strconv"

	"wakebook/events"
)

// otlpLine is the size at which a line ends. The Collector's file receivers split one of over 1 MiB.
const otlpLine = 256 << 10

// otlpEncoder writes lines that are each one LogsData in OTLP's JSON encoding.
type otlpEncoder struct {
	voice *Voice
	head  []byte // of a line, up to its first record
	size  int    // of the line so far; 0 between lines
	json  []byte
}

func newOTLPEncoder(v *Voice, s *Source) *otlpEncoder {
	head := []byte(`{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"wakebook"}}`)
	head = appendAttribute(head, "service.version", v.Version)
	head = appendAttribute(head, "service.instance.id", s.Seal.Origin)
	head = appendAttribute(head, "host.name", s.Machine)
	return &otlpEncoder{voice: v, head: append(head, `]},"scopeLogs":[{"scope":{"name":"wakebook"},"logRecords":[`...)}
}

// severity returns a SeverityNumber of the log data model, and its short name.
func (g Gravity) severity() (int64, string) {
	switch g {
	case Noted:
		return 10, "INFO2"
	case Doubtful:
		return 13, "WARN"
	case Stopped:
		return 14, "WARN2"
	case Forbidden:
		return 17, "ERROR"
	}
	return 9, "INFO"
}

func (o *otlpEncoder) add(b []byte, e *events.Event) (_ []byte, err error) {
	if o.json, err = AppendJSON(o.json[:0], e); err != nil {
		return nil, err
	}
	if o.size+len(o.json) > otlpLine {
		b = o.end(b)
	}
	start := len(b)
	if o.size == 0 {
		b = append(b, o.head...)
	} else {
		b = append(b, ',')
	}
	call, _ := CallOf(e)
	number, name := GravityOf(e, &call).severity()
	// Integers of 64 bits are strings, and 0 is an unknown time.
	b = strconv.AppendUint(append(b, `{"timeUnixNano":"`...), nanoseconds(e.Time), 10)
	b = strconv.AppendUint(append(b, `","observedTimeUnixNano":"`...), nanoseconds(events.Time(e.ID.Time()*1000)), 10)
	b = strconv.AppendInt(append(b, `","severityNumber":`...), number, 10)
	b = appendText(append(b, `,"severityText":`...), name)
	b = appendText(append(b, `,"eventName":`...), "wakebook."+string(e.Type))
	b = appendText(append(b, `,"body":{"stringValue":`...), o.voice.Line(e))
	b = append(strconv.AppendUint(append(b, `},"attributes":[{"key":"wakebook.seq","value":{"intValue":"`...), e.Seq, 10), `"}}`...)
	for _, a := range [...]struct{ key, value string }{
		{"log.record.uid", idText(e.ID)}, {"session.id", e.Session}, {"gen_ai.agent.name", e.Host},
		{"gen_ai.tool.name", call.Tool}, {"gen_ai.tool.call.id", e.Call},
		{"wakebook.type", string(e.Type)}, {"wakebook.workspace", e.Workspace}, {"wakebook.subagent", e.Subagent}, {"wakebook.cause", idText(e.Cause)},
		{"wakebook.decision", call.Decision}, {"wakebook.command", call.Preview}, {"wakebook.outcome", call.Outcome}, {"wakebook.data", string(payloadOf(o.json))},
	} {
		b = appendAttribute(b, a.key, a.value)
	}
	paths := call.Paths
	for _, change := range Changes(e) {
		paths = append(paths, change.Path)
	}
	b = appendListAttribute(appendListAttribute(b, "wakebook.findings", call.Findings), "wakebook.paths", paths)
	b = append(b, "]}"...)
	o.size += len(b) - start
	return b, nil
}

func (o *otlpEncoder) end(b []byte) []byte {
	if o.size == 0 {
		return b
	}
	o.size = 0
	return append(b, "]}]}]}\n"...)
}

// nanoseconds returns 0 for a time that OTLP cannot hold.
func nanoseconds(t events.Time) uint64 {
	if t < 0 || uint64(t) > ^uint64(0)/1000 {
		return 0
	}
	return uint64(t) * 1000
}

// appendAttribute appends a further KeyValue, unless the value is empty.
func appendAttribute(b []byte, key, value string) []byte {
	if value == "" {
		return b
	}
	b = append(append(append(b, `,{"key":"`...), key...), `","value":{"stringValue":`...)
	return append(appendText(b, value), "}}"...)
}

func appendListAttribute(b []byte, key string, values []string) []byte {
	if len(values) == 0 {
		return b
	}
	b = append(append(append(b, `,{"key":"`...), key...), `","value":{"arrayValue":{"values":[`...)
	for _, value := range values {
		b = append(appendText(append(b, `{"stringValue":`...), value), "},"...)
	}
	return append(b[:len(b)-1], "]}}}"...)
}
