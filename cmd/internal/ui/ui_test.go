package ui

import (
	"bufio"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestText(t *testing.T) {
	quoted := `'it'\''s $HOME'`
	if runtime.GOOS == "windows" {
		quoted = `'it''s $HOME'`
	}
	for got, want := range map[string]string{
		Escape("a\tb\n\x1b[0m\xff\u202e 年 é"): `a\tb\n\x1b[0m\xff\u202e 年 é`,
		EscapeLines("one\ntwo\r"):             "one\n  two\\r",
		Quote("it's $HOME"):                   quoted,
		Quote("src/main.go"):                  "src/main.go",
		Count(1234567, "file"):                "1,234,567 files",
		Count(1, "file"):                      "1 file",
		Bytes(999):                            "999 B",
		Bytes(999_990):                        "1.0 MB",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTableAlignsWideLettersAndFigures(t *testing.T) {
	var out strings.Builder
	p := &Printer{Writer: bufio.NewWriter(&out)}
	p.Table([][]Cell{{Red.Of("年度"), Figure(5)}, {Plain.Of("abcde"), Figure(1200)}}, "NAME", "N")
	if err := p.Flush(); err != nil || out.String() != "NAME       N\n年度       5\nabcde  1,200\n" {
		t.Errorf("printed %q, %v", out.String(), err)
	}
}

func TestBarShowsOnlyLongWork(t *testing.T) {
	var out strings.Builder
	b := &Bar{out: &out, next: time.Now().Add(time.Hour)}
	if b.Set("reading", 1, 2); out.Len() > 0 {
		t.Errorf("quick work drew %q", out.String())
	}
	b.next = time.Time{}
	b.Set("reading", 1, 2)
	if b.Clear(); !strings.Contains(out.String(), "█░") || !strings.HasSuffix(out.String(), " 50%\x1b[K\r\x1b[K") {
		t.Errorf("long work drew %q", out.String())
	}
}
