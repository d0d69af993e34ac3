package events

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func sampleEvents() []*Event {
	origin, exit := Origin{Workspace: "/w/\xff文\n", Host: "h", Session: "s", Subagent: "a", Call: "c"}, 0
	file := Entry{Path: "a b", State: State{Kind: File, Mode: 0o755, Mtime: -5, Hash: Hash{1}}, Suspects: []Suspect{{Session: "s"}}}
	return []*Event{
		New(origin, CallJudged{Decision: Blocked, Findings: []string{"a", "b"}, Row: "r", Untimed: true, Claims: []Claim{{Root: "/w"}}}),
		New(Origin{}, CallFinished{Outcome: Failed, ExitCode: &exit}).CausedBy(NewID()),
		New(origin, PointTaken{PointInfo: PointInfo{Reason: Snapshot}, List: []Entry{file, {Path: "gone", Op: Deleted}}}),
		New(origin, RestoreStaged{}),
	}
}

func TestRecordsRoundTrip(t *testing.T) {
	var got Event // reused, as readers do
	for _, e := range sampleEvents() {
		record := e.AppendRecord(nil)
		e.Seq = math.MaxUint64
		SetRecordSeq(record, e.Seq)
		if err := errors.Join(got.Decode(record), got.CheckData()); err != nil || !reflect.DeepEqual(&got, e) {
			t.Errorf("decoded %+v, %v; want %+v", got, err, e)
		}
		for size := range record {
			if got.Decode(record[:size]) == nil && got.CheckData() == nil {
				t.Errorf("a %s record cut to %d bytes was accepted", e.Type, size)
			}
		}
	}
}

func TestPayloadsAreReadOnlyAsWhatTheyAre(t *testing.T) {
	samples := sampleEvents()
	if p, ok := As[CallFinished](samples[1]); !ok || p.ExitCode == nil {
		t.Errorf("exit code 0 came back as %+v", p)
	}
	if p, ok := As[PointTaken](samples[2]); !ok || p.Reason != Snapshot || p.List[0].Hash != (Hash{1}) || p.List[0].Mtime != -5 {
		t.Errorf("a point came back as %+v", p)
	}
	if n := bytes.Count(samples[2].Data, []byte("hash")); n != 1 {
		t.Errorf("%d hashes were stored, and only one is set", n)
	}
	later := *samples[0]
	later.Version++
	for _, e := range []*Event{samples[1], &later} {
		if _, ok := As[CallJudged](e); ok || new(Verdict).Read(e) {
			t.Errorf("%s, version %d, passed for a verdict", e.Type, e.Version)
		}
	}
}

func TestDeclaredSizesAreNotBelieved(t *testing.T) {
	for name, data := range map[string]string{
		"huge binary": "\xc6\xff\xff\xff\xff",
		"huge array":  "\xdd\x7f\xff\xff\xff",
		"long array":  "\xdd\x00\x01\x00\x01" + strings.Repeat("\xc0", maxItems+1),
		"deep":        strings.Repeat("\x91", MaxRecord/2) + "\xc0",
		"left over":   "\xc0\xc0",
		"number key":  "\x81\x01\x01",
		"extension":   "\xd4\x01\x00",
	} {
		e := Event{Data: []byte("\x81\xa1k" + data)}
		_, err := e.AppendJSON(nil)
		for _, err := range []error{err, Unmarshal(e.Data, new(any)), e.CheckData()} {
			if !errors.Is(err, ErrMalformed) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestJSONOfAnUnknownType(t *testing.T) {
	e := Event{Seq: 3, ID: ID{15: 1}, Time: 1_500_000, Type: "thing.invented", Version: 2, Origin: Origin{Workspace: "/\xff\x1b"}}
	e.Data = Marshal(struct{ V []any }{[]any{nil, true, -1, -200, math.MinInt64, uint64(math.MaxUint64), 1.5, float32(0.25), math.Inf(1), []byte{0xab}}})
	want := `{"seq":3,"id":"00000000000000000000000001","time":"1970-01-01T00:00:01.500000Z","type":"thing.invented","version":2,` +
		`"workspace":"/\ufffdff\u001b","host":"","session":"","subagent":"","call":"","cause":"",` +
		`"data":{"V":[null,true,-1,-200,-9223372036854775808,18446744073709551615,1.5,0.25,null,"ab"]}}`
	if got, err := e.AppendJSON(nil); err != nil || string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func FuzzRecord(f *testing.F) {
	for _, e := range sampleEvents() {
		f.Add(e.AppendRecord(nil))
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		var e, again Event
		if e.Decode(record) != nil {
			return
		}
		if err := again.Decode(e.AppendRecord(nil)); err != nil || !reflect.DeepEqual(e, again) {
			t.Fatalf("%+v came back as %+v, %v", e, again, err)
		}
		text, err := e.AppendJSON(nil)
		if err == nil && (!json.Valid(text) || !utf8.Valid(text)) || err != nil && e.CheckData() == nil {
			t.Fatalf("JSON %q, %v", text, err)
		}
		var quick Verdict
		if full, ok := As[CallJudged](&e); ok && quick.Read(&e) && (string(quick.Decision) != full.Decision || string(quick.Row) != full.Row) {
			t.Fatalf("the quick reader gave %+v, and the full one %+v", quick, full)
		}
		As[PointTaken](&e)
		As[CallFinished](&e)
	})
}

func FuzzTextLosesNothing(f *testing.F) {
	for _, seed := range []string{"", "文 \"\\\n\x7f\u009b", "\xff00", "\ufffdff", "\ufffdf", "\ufffd\xffa", "\xef\xbf"} {
		f.Add(seed)
	}
	escape := regexp.MustCompile("\ufffd[0-9a-f]{2}")
	f.Fuzz(func(t *testing.T, s string) {
		text, _ := Text(s).MarshalJSON()
		var decoded string
		if err := json.Unmarshal(text, &decoded); err != nil {
			t.Fatal(err)
		}
		back := escape.ReplaceAllStringFunc(decoded, func(m string) string {
			b, _ := hex.DecodeString(m[len(m)-2:])
			return string(b)
		})
		if back != s || slices.ContainsFunc([]rune(string(text)), func(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 }) {
			t.Fatalf("%q was written as %s", s, text)
		}
	})
}
