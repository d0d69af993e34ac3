package export

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"wakebook/events"
)

const csvHeader = "seq,id,time,type,machine,workspace,host,session,subagent,call,cause,decision,findings,tool,command,paths,outcome,summary,data\r\n"

// maxCell is a little under the 32,767 characters that a cell of Excel holds.
const maxCell = 32_000

type csvEncoder struct {
	voice   *Voice
	machine string
	line    []byte
}

func (c *csvEncoder) add(b []byte, e *events.Event) (_ []byte, err error) {
	if c.line, err = AppendJSON(c.line[:0], e); err != nil {
		return nil, err
	}
	call, _ := CallOf(e)
	paths := slices.Concat(call.Paths, call.Reads)
	for _, change := range Changes(e) {
		paths = append(paths, change.Path)
	}
	if loaded, ok := events.As[events.InstructionLoaded](e); ok {
		paths = append(paths, loaded.Path)
	}
	at, _ := e.Time.MarshalJSON() // every time has a form
	b = append(strconv.AppendUint(b, e.Seq, 10), ',')
	b = append(append(append(b, idText(e.ID)...), ','), at[1:len(at)-1]...)
	for _, text := range [...]string{
		string(e.Type), c.machine, e.Workspace, e.Host, e.Session, e.Subagent, e.Call, idText(e.Cause), call.Decision,
		strings.Join(call.Findings, " "), call.Tool, call.Command, strings.Join(paths, " | "), call.Outcome, c.voice.Describe(e),
	} {
		if text = c.voice.Escape(text); len(text) > maxCell {
			text = events.Cut(text, maxCell)
		}
		b = appendCell(append(b, ','), asText(text))
	}
	// Where the list separator is a semicolon, a spreadsheet would start a cell at each one.
	data := bytes.ReplaceAll(payloadOf(c.line), []byte(";"), []byte(`\u003b`))
	if len(data) > maxCell {
		data = fmt.Appendf(nil, `{"omittedBytes":%d}`, len(data))
	}
	return append(appendCell(append(b, ','), string(data)), "\r\n"...), nil
}

func (*csvEncoder) end(b []byte) []byte { return b }

// appendCell appends text in the form of RFC 4180. It is always quoted, which some spreadsheets take to mean text.
func appendCell(b []byte, text string) []byte {
	if text == "" {
		return b
	}
	return append(append(append(b, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// asText puts an apostrophe wherever a spreadsheet would begin a formula, or read a number, date or truth value. The text has no control characters.
func asText(text string) string {
	startsFormula := func(s string) bool {
		first, _ := utf8.DecodeRuneInString(s)
		return strings.ContainsRune("=+-@＝＋－＠", first)
	}
	parts := strings.Split(text, ";")
	for i, part := range parts[1:] {
		if startsFormula(strings.TrimLeft(part, `"`)) {
			parts[i+1] = "'" + part
		}
	}
	text = strings.Join(parts, ";")
	bare := strings.TrimSpace(text)
	numeric := strings.ContainsFunc(bare, unicode.IsDigit) && strings.Trim(bare, "0123456789.,:/-+eE%$€£() ") == ""
	if startsFormula(bare) || numeric || strings.HasPrefix(bare, "'") || strings.EqualFold(bare, "true") || strings.EqualFold(bare, "false") {
		return "'" + text
	}
	return text
}
