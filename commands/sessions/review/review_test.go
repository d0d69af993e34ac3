package review

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnExcerptIsRedactedBeforeItIsCut(t *testing.T) {
	const token = "ghp_aB3dE5gH7jK9mN1pQ3sT5vX7zA9cE1gI3kM5"
	for lead := ExcerptChars - len(token); lead <= ExcerptChars; lead++ {
		got := NewRedactor().Excerpt([]byte(strings.Repeat("é", lead-1) + " " + token + " and more text after it"))
		if strings.Contains(got, "aB3") || utf8.RuneCountInString(got) > ExcerptChars {
			t.Fatalf("with the token at %d, the excerpt ends %q", lead, got[len(got)-50:])
		}
	}
	if got := NewRedactor().Excerpt([]byte("PNG\x00data")); got != "" {
		t.Errorf("a binary file has the excerpt %q", got)
	}
}

func TestLearntSecretsAreHiddenWhereverTheyStand(t *testing.T) {
	r := NewRedactor()
	r.Learn([]byte("\ufeffDB_PASSWORD=plain-first\r\nexport API_KEY=\"second one here\" # note\r\nURL=postgres://me:third-word@db/app\nREGION=northernmost\n"))
	r.Learn([]byte(`{"password": "fourth-word", "user": "somebody", "client_secret": "fifth-word"}`))
	got := r.Excerpt([]byte("f(plain-first, second one here, third-word, fourth-word, fifth-word, northernmost, somebody)"))
	if want := "f(" + strings.Repeat("[redacted], ", 5) + "northernmost, somebody)"; got != want {
		t.Errorf("the excerpt is %q", got)
	}
}

func TestAnswersAreReadStrictly(t *testing.T) {
	batch := []File{{Path: "a.md"}, {Path: "b\xff\xfe.md"}}
	for answer, want := range map[string][]string{
		` {"keep":[]} `: {"", ""},
		`{"keep":[{"path":"b\ufffd\ufffd.md","reason":"odd"}]}`: {"", "odd"},
		"```\n" + `{"keep":[{"path":"a.md"}]}` + "\n```":        {"the model chose it", ""},
		`<think>a.md?</think> {"keep":[]}`:                      {"", ""},
		`<think>{"keep":[]}`:                                    nil,
		``:                                                      nil, `null`: nil, `{}`: nil, `{"keep":null}`: nil, `{"keep":["a.md"]}`: nil, `{"keep":[null]}`: nil, `{"keep":[]} and a.md`: nil,
		`{"keep":[{"path":"./a.md"}]}`: nil, `{"keep":[{"path":"A.md"}]}`: nil,
	} {
		if got, err := parse(answer, batch); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q gave %q and %v, want %q", answer, got, err, want)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(`{"keep":[{"path":"a","reason":"b"}]}`)
	f.Add("```json\n{\"keep\":[]}```")
	f.Fuzz(func(t *testing.T, answer string) {
		batch := []File{{Path: "a"}, {Path: "b"}}
		reasons, err := parse(answer, batch)
		if err == nil && (len(reasons) != len(batch) || len(reasons[0]) > 200) || err != nil && reasons != nil {
			t.Errorf("%q gave %q and %v", answer, reasons, err)
		}
	})
}
