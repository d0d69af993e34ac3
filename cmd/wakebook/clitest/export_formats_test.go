package clitest

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
)

// variedEvents records each family of event that the formats map, and enough imported verdicts for several batches.
func (r *rig) variedEvents() []event {
	alpha, _ := r.twoSessions()
	odd := "dir/\u2028é"
	if runtime.GOOS != "windows" {
		odd += `"`
	}
	alpha.bash("make clean", func() { r.remove("other.txt"); r.write(odd, "") })
	alpha.use("Read", object{"file_path": r.path("notes.txt")}, func() {})
	alpha.beginBash("git push --force").end()
	r.write("outside.txt", "by a person")
	r.snapshot()
	var rows strings.Builder
	decisions := []string{"allowed", "reported", "approval-requested", "approved-dispatch", "approval-rejected", "blocked", "blocked-hard", "novel"}
	for i := range 2500 {
		fmt.Fprintln(&rows, toJSON(object{"id": fmt.Sprint(i), "ts": "2026-01-02T03:04:05Z", "decision": decisions[i%len(decisions)], "findingIds": []string{"rule"}}))
	}
	if got := r.feed(rows.String(), "import", "guard-audit", "-"); got.code != 0 {
		r.t.Fatal(got.stderr)
	}
	return r.log()
}

func eventTime(t *testing.T, e event) time.Time {
	at, err := time.Parse(time.RFC3339, e.Time)
	must(t, err)
	return at
}

func otlpRecords(t *testing.T, text string) (records []plog.LogRecord) {
	t.Helper()
	for line := range strings.Lines(text) {
		logs, err := (&plog.JSONUnmarshaler{DisallowUnknownFields: true}).UnmarshalLogs([]byte(line))
		must(t, err)
		resource := logs.ResourceLogs().At(0)
		if name, _ := resource.Resource().Attributes().Get("service.name"); name.Str() != "wakebook" || len(line) > 1<<20 {
			t.Fatalf("a line of %d bytes has the resource %v", len(line), resource.Resource().Attributes().AsRaw())
		}
		for _, record := range resource.ScopeLogs().At(0).LogRecords().All() {
			records = append(records, record)
		}
	}
	return records
}

func TestTheCollectorsLibraryParsesOTLP(t *testing.T) {
	r := newRig(t)
	log := r.variedEvents()
	records := otlpRecords(t, r.run("export", "--format", "otlp"))
	if len(records) != len(log) {
		t.Fatalf("%d records of %d events", len(records), len(log))
	}
	for i, record := range records {
		e, got := log[i], record.Attributes().AsRaw()
		session, _ := got["session.id"].(string)
		if got["wakebook.seq"] != int64(e.Seq) || got["log.record.uid"] != e.ID || session != e.Session || record.EventName() != "wakebook."+e.Type ||
			!record.Timestamp().AsTime().Equal(eventTime(t, e)) || record.ObservedTimestamp() == 0 || !strings.HasPrefix(record.Body().Str(), e.Type) ||
			toJSON(decode[object](t, got["wakebook.data"].(string))) != toJSON(e.Data) {
			t.Fatalf("event %+v became %v", e, got)
		}
		want := map[any]plog.SeverityNumber{"allowed": plog.SeverityNumberInfo, "approval-requested": plog.SeverityNumberWarn, "blocked-hard": plog.SeverityNumberError}[e.Data["decision"]]
		if want != 0 && (record.SeverityNumber() != want || got["wakebook.decision"] != e.Data["decision"]) || !strings.EqualFold(record.SeverityText(), record.SeverityNumber().String()) {
			t.Fatalf("event %+v has the severity %v, %s", e, record.SeverityNumber(), record.SeverityText())
		}
	}
}

// ocsfNeeds lists what release 1.5.0 requires, by class and then by object. Of the names between bars, one is enough.
var ocsfNeeds = map[string]string{
	"any":  "activity_id category_uid class_uid metadata severity_id time type_uid",
	"0":    "",
	"1001": "actor device file",
	"6003": "actor api src_endpoint",

	"metadata": "product version", "product": "name|uid", "actor": "process|user|invoked_by|session|app_name|app_uid", "session": "",
	"device": "type_id ip|uid|name|hostname|instance_uid|interface_uid|interface_name", "api": "operation", "request": "uid",
	"src_endpoint": "ip|uid|name|hostname|svc_name|instance_uid|interface_uid|interface_name|domain",
	"file":         "name type_id", "hashes": "algorithm_id value", "resources": "name|uid", "policy": "name|uid",
}

func wantOCSFAttributes(t *testing.T, kind string, value any) {
	t.Helper()
	if items, isList := value.([]any); isList {
		for _, item := range items {
			wantOCSFAttributes(t, kind, item)
		}
	}
	attributes, isObject := value.(object)
	if !isObject || kind == "unmapped" || kind == "data" {
		return
	}
	needs, known := ocsfNeeds[kind]
	if !known {
		t.Fatalf("the test does not know what %s requires", kind)
	}
	for need := range strings.FieldsSeq(needs) {
		if !slices.ContainsFunc(strings.Split(need, "|"), func(name string) bool { return attributes[name] != nil && attributes[name] != "" }) {
			t.Fatalf("%s lacks %s: %v", kind, need, attributes)
		}
	}
	for name, inner := range attributes {
		if wantOCSFAttributes(t, name, inner); inner == 99.0 && strings.HasSuffix(name, "_id") {
			if caption := strings.TrimSuffix(name, "_id"); attributes[caption] == nil && attributes[caption+"_name"] == nil {
				t.Fatalf("%s is Other, and has no caption: %v", name, attributes)
			}
		}
	}
}

func TestOCSFHasWhatItsClassesRequire(t *testing.T) {
	r := newRig(t)
	log := r.variedEvents()
	types, uids, files := map[int]bool{}, map[any]bool{}, map[string]string{}
	for _, line := range decodeLines[object](t, r.run("export", "--format", "ocsf")) {
		wantOCSFAttributes(t, "any", line)
		wantOCSFAttributes(t, fmt.Sprint(line["class_uid"]), line)
		number := func(name string) int { return int(line[name].(float64)) }
		metadata := line["metadata"].(object)
		if number("type_uid") != number("class_uid")*100+number("activity_id") || number("category_uid") != number("class_uid")/1000 || metadata["version"] != "1.5.0" || uids[metadata["uid"]] {
			t.Fatalf("inconsistent: %v", line)
		}
		if types[number("type_uid")], uids[metadata["uid"]] = true, true; line["file"] != nil {
			files[fmt.Sprint(line["activity_name"], " ", line["file"].(object)["name"])] = toJSON(line["actor"])
			continue
		}
		e := log[0]
		if log = log[1:]; metadata["sequence"] != float64(e.Seq) || line["time"] != float64(eventTime(t, e).UnixMilli()) || toJSON(line["unmapped"].(object)["data"]) != toJSON(e.Data) {
			t.Fatalf("event %+v became %v", e, line)
		}
		want := map[any]string{"allowed": "1 1 1", "reported": "3 15 2", "approval-rejected": "2 25 4", "blocked-hard": "2 2 5"}[e.Data["decision"]]
		if got := fmt.Sprint(line["action_id"], line["disposition_id"], line["severity_id"]); want != "" && got != want {
			t.Fatalf("the action, disposition and severity of %+v are %s, want %s", e, got, want)
		}
	}
	if got, want := slices.Sorted(maps.Keys(types)), []int{99, 100101, 100103, 100104, 600302, 600303, 600399}; !slices.Equal(got, want) || len(log) > 0 {
		t.Errorf("%d events are left, and the types are %v, want %v", len(log), got, want)
	}
	if files["Delete other.txt"] != `{"app_name":"claude-code","session":{"uid":"alpha"}}` || files["Create outside.txt"] != `{"app_name":"unknown"}` {
		t.Errorf("who changed what: %v", files)
	}
}

// exportedSeqs returns the numbers of the events in an export.
func exportedSeqs(t *testing.T, format, text string) (seqs []string) {
	t.Helper()
	switch format {
	case "csv":
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		must(t, err)
		for _, row := range rows[1:] {
			seqs = append(seqs, row[0])
		}
	case "otlp":
		for _, record := range otlpRecords(t, text) {
			seq, _ := record.Attributes().Get("wakebook.seq")
			seqs = append(seqs, seq.AsString())
		}
	default:
		for _, line := range decodeLines[struct {
			Seq      int
			Metadata struct{ Sequence int }
		}](t, text) {
			if seq := line.Seq + line.Metadata.Sequence; seq > 0 {
				seqs = append(seqs, fmt.Sprint(seq))
			}
		}
	}
	return seqs
}

func TestEveryStreamResumes(t *testing.T) {
	r := newRig(t)
	r.variedEvents()
	for _, format := range []string{"jsonl", "csv", "ocsf", "otlp"} {
		first := r.export("--format", format)
		r.snapshot()
		rest := r.command(binary, "export", "--format", format, "--after", fmt.Sprint(first.Through))
		file, err := os.OpenFile(first.Path, os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		rest.Stdout = file
		must(t, rest.Run())
		must(t, file.Close())
		var want []string
		for seq := range first.Through + 2 { // the first export's record, and the point
			want = append(want, fmt.Sprint(seq+1))
		}
		if got := exportedSeqs(t, format, r.read(first.Path)); !slices.Equal(got, want) {
			t.Errorf("%s has %d events that end with %v, want %d", format, len(got), got[len(got)-3:], len(want))
		}
	}
	last := r.log("--limit", "1")[0].Seq
	if r.run("export", "--format", "jsonl", "--after", fmt.Sprint(last-1)); r.run("export", "--format", "jsonl", "--after", fmt.Sprint(last)) != "" {
		t.Error("exports that find nothing new go on recording each other")
	}
	out := filepath.Join(r.home, "beyond.jsonl")
	wantIn(t, r.exits(1, "export", "--after", fmt.Sprint(last+1), "--out", out).stderr, "the journal ends at")
	r.wantGone(out)
	r.exits(2, "export", "--after", "-1")
}
