package guardaudit

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	fullLine = `{"id":"r1","ts":"2026-09-06T08:15:02.114Z","op":"pwsh-pre-execute","callId":"c7","decision":"blocked","status":"REVIEW",` +
		`"risk":"HIGH","policyVersion":"v8","cwd":"D:\\代码","commandSha256":"ab","commandPreview":"a && b","targets":["x"],` +
		`"findingIds":["git-reset-hard"],"command":"a && b\n"}`
	shortLine = `{"decision":"allowed","findingIds":[]}`
)

var fullRow = Row{
	Line: 1, ID: "r1", Time: time.Date(2026, 9, 6, 8, 15, 2, 114e6, time.UTC), Op: "pwsh-pre-execute", CallID: "c7",
	Decision: "blocked", Status: "REVIEW", Risk: "HIGH", PolicyVersion: "v8", Cwd: `D:\代码`, CommandSHA256: "ab",
	CommandPreview: "a && b", Command: "a && b\n", Targets: []string{"x"}, Findings: []string{"git-reset-hard"},
}

func keep(rows []Row) ([]Row, error) { return rows, nil }

func cloned(row Row) Row {
	row.Targets, row.Findings = slices.Clone(row.Targets), slices.Clone(row.Findings)
	for _, field := range reflect.ValueOf(&row).Elem().Fields() {
		if field.Kind() == reflect.String {
			field.SetString(strings.Clone(field.String()))
		}
	}
	for _, list := range [][]string{row.Targets, row.Findings} {
		for i := range list {
			list[i] = strings.Clone(list[i])
		}
	}
	return row
}

func readAll(t *testing.T, text string) (all []Row, report Report) {
	t.Helper()
	report, err := Read(strings.NewReader(text), AllFields, keep, func(rows []Row) error {
		for _, row := range rows {
			all = append(all, cloned(row))
		}
		return nil
	})
	if err != nil || report.Rows != len(all) {
		t.Fatalf("%d rows, report %+v, error %v", len(all), report, err)
	}
	return all, report
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fullLine + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range []string{
		fullLine, fullLine + "\n", fullLine + "\r\n \r\n\n", "\ufeff" + fullLine + "\n\ufeff", wide,
		strings.NewReplacer("blocked", " Blocked", "REVIEW", "review ", "HIGH", "High").Replace(fullLine),
		strings.Replace(fullLine, `"git-reset-hard"`, `"Bad", 7, "git-reset-hard", "", "9x", "git-reset-hard"`, 1),
		strings.Replace(fullLine, `"git-reset-hard"`, strings.Repeat(`"git-reset-hard",`, 40)+"null", 1),
	} {
		if rows, report := readAll(t, text); report.Malformed != 0 || !reflect.DeepEqual(rows, []Row{fullRow}) {
			t.Errorf("form %d: %+v, %+v", i, rows, report)
		}
	}
}

func TestTimes(t *testing.T) {
	for want, spellings := range map[time.Time][]string{
		fullRow.Time: {
			`"2026-09-06 08:15:02.114"`, `"2026-09-06t08:15:02,114z"`, `"2026-09-06T16:15:02.114+08:00"`, `"2026-09-06 16:15:02.114 +0800"`,
			`"2026-09-06 03:15:02.114-05"`, `"2026/09/06 08:15:02.114 UTC"`, `1788682502.114`, `1788682502114`, `"1788682502114"`,
		},
		{}: {`"06/09/2026 08:15"`, `"2026-13-06T08:15:02Z"`, `"2026-09-06 08:15:02 CST"`, `20260906`, `"NaN"`, `1e99`, `""`, `null`, `{}`},
	} {
		for _, ts := range spellings {
			rows, _ := readAll(t, `{"decision":"x","findingIds":[],"ts":`+ts+`}`)
			if rows[0].Time != want || rows[0].Decision != "other" {
				t.Errorf("%s: got %+v", ts, rows[0])
			}
		}
	}
}

func TestMalformedLines(t *testing.T) {
	for line, reason := range map[string]string{
		`{"decision":1,"findingIds":[]}`:           `"decision" is missing`,
		`{"decision":"allowed","findingIds":"[]"}`: `"findingIds" is missing`,
		shortLine[:len(shortLine)-1]:               "invalid or cut-off",
		shortLine + shortLine:                      "invalid or cut-off",
		shortLine + "\r" + shortLine:               "CR alone",
		"id,ts":                                    "not a JSON object",
		"[":                                        "a JSON array, not JSON Lines",
		"{":                                        "several lines",
		"\x1f\x8b\x08\x00":                         "gzip",
		"SQLite format 3\x00":                      "binary",
		strings.Repeat(`{"a":`, 1<<19):             "nested more than",
		shortLine + strings.Repeat(" ", maxLine):   "longer than 4 MiB",
		"[" + strings.Repeat(shortLine+",", 200_000): "longer than 4 MiB: a JSON array",
	} {
		rows, report := readAll(t, "\n"+line+"\n"+shortLine)
		if len(rows) != 1 || rows[0].Line != 3 || report.Malformed != 1 ||
			report.Examples[0].Line != 2 || !strings.Contains(report.Examples[0].Reason, reason) {
			t.Errorf("%.40q: %+v, %+v; want %q", line, rows, report, reason)
		}
	}
	if rows, _ := readAll(t, shortLine+strings.Repeat(" ", maxLine-len(shortLine))+"\r\n"); len(rows) != 1 {
		t.Error("a line of just the greatest length is refused")
	}
}

func TestOrderAcrossBatches(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	var good, bad []int
	for line := 1; text.Len() < 48*batchBytes; line++ {
		switch n := rng.IntN(1000); {
		case n < 2:
			text.WriteString("x\n")
			bad = append(bad, line)
		case n < 50:
			text.WriteString("\r\n")
		default:
			padding := rng.IntN(2000)
			if line%2000 == 0 {
				padding += batchBytes
			}
			fmt.Fprintf(&text, `{"id":"%d","decision":"","findingIds":[],"x":"%s"}`+"\n", line, strings.Repeat("[", padding))
			good = append(good, line)
		}
	}
	rows, report := readAll(t, text.String())
	if !slices.EqualFunc(rows, good, func(row Row, line int) bool { return row.Line == line && row.ID == fmt.Sprint(line) }) {
		t.Error("rows are lost, out of order or wrongly numbered")
	}
	if report.Malformed != len(bad) || !slices.EqualFunc(report.Examples, bad[:5], func(m Malformed, line int) bool { return m.Line == line }) {
		t.Errorf("report %+v, want lines %v", report, bad)
	}
}

// A synctest bubble fails the test if a goroutine is left behind.
func TestReadStops(t *testing.T) {
	text := strings.Repeat(fullLine+"\n", 3*batchBytes/len(fullLine))
	broken := errors.New("broken")
	ignore := func([]Row) error { return nil }
	for name, c := range map[string]struct {
		tail    io.Reader
		convert func([]Row) ([]Row, error)
		emit    func([]Row) error
	}{
		"read error":    {iotest.ErrReader(broken), keep, ignore},
		"convert error": {nil, func([]Row) ([]Row, error) { return nil, broken }, func([]Row) error { panic("emitted") }},
		"emit error":    {nil, keep, func([]Row) error { return broken }},
		"convert panic": {nil, func([]Row) ([]Row, error) { panic(broken) }, ignore},
		"emit panic":    {nil, keep, func([]Row) error { panic(broken) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			defer func() {
				if cause := recover(); strings.HasSuffix(name, "panic") != strings.Contains(fmt.Sprint(cause), "broken") {
					t.Errorf("%s: recovered %v", name, cause)
				} else if cause == "emitted" {
					t.Errorf("%s: the failed batch was emitted", name)
				}
			}()
			var in io.Reader = strings.NewReader(text)
			if c.tail != nil {
				in = io.MultiReader(in, c.tail)
			}
			if _, err := Read(in, AllFields, c.convert, c.emit); !errors.Is(err, broken) {
				t.Errorf("%s: error %v", name, err)
			}
		})
	}
}

func TestShortReads(t *testing.T) {
	for text, rows := range map[string]int{"": 0, "\n": 0, "\ufeff": 0, shortLine + "\n" + fullLine: 2} {
		in := iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))
		if report, err := Read(in, 0, keep, func([]Row) error { return nil }); err != nil || report.Rows != rows || report.Malformed != 0 {
			t.Errorf("%q: %+v, %v", text, report, err)
		}
	}
}
