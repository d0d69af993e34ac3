package web

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/events"
)

// Bounds on the verbs that a page runs.
const (
	maxRunning  = 8
	maxRequest  = 100 << 10 // it has to fit on a command line
	maxAnswer   = 64 << 20
	maxWarnings = 64 << 10
)

// A request is a verb's part of the command line. A flag is a string, a list of strings, a number or a truth value.
type request struct {
	Workspace string         `json:"workspace"`
	Flags     map[string]any `json:"flags"`
	Args      []string       `json:"args"`
}

// An answer is how a verb ended. A verb that fails has its error as the output.
type answer struct {
	Exit     int             `json:"exit"`
	Output   json.RawMessage `json:"output"`
	Warnings []events.Text   `json:"warnings,omitempty"`
}

func (s *Server) verb(w http.ResponseWriter, r *http.Request) {
	name := strings.ReplaceAll(r.PathValue("verb"), "/", " ")
	v, known := verbs()[name]
	if !known {
		refuse(w, http.StatusNotFound, "NOT_FOUND", fmt.Sprintf("the page cannot run %.80q", name))
		return
	}
	cmd, done, ok := s.prepare(w, r, name, v, "--json")
	if !ok {
		return
	}
	defer done()
	if a, err := run(cmd, v.lines); errors.Is(err, errTooLarge) {
		refuse(w, http.StatusRequestEntityTooLarge, "TOO_LARGE", fmt.Sprintf(`the answer is over the page's limit of %d MiB; run "wakebook %s" in a terminal`, maxAnswer>>20, name))
	} else if err != nil {
		refuse(w, http.StatusInternalServerError, "FAILED", fmt.Sprintf("wakebook %s: %v", name, err))
	} else {
		reply(w, http.StatusOK, a)
	}
}

// prepare reads a request and waits for its turn, which done ends. If it is not ok, the request has been answered.
func (s *Server) prepare(w http.ResponseWriter, r *http.Request, name string, v verb, fixed ...string) (cmd *exec.Cmd, done func(), ok bool) {
	var req request
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest))
	body.DisallowUnknownFields()
	body.UseNumber()
	err := body.Decode(&req)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, "TOO_LARGE", fmt.Sprintf("the request is over the limit of %d KiB", maxRequest>>10))
		return nil, nil, false
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, "USAGE", "read the request: "+err.Error())
		return nil, nil, false
	}
	args, err := req.commandLine(v)
	if err != nil {
		refuse(w, http.StatusBadRequest, "USAGE", err.Error())
		return nil, nil, false
	}
	ctx := r.Context()
	select {
	case s.running <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, false
	}
	if v.changes {
		ctx = context.WithoutCancel(ctx)
	}
	if s.Config != "" {
		fixed = append(fixed, "--config="+s.Config)
	}
	cmd = exec.CommandContext(ctx, s.Binary, slices.Concat(strings.Fields(name), fixed, args)...)
	cmd.SysProcAttr = s.Detached
	// Paths are from the workspace's top. If that is gone, the verb takes them so from any folder outside it.
	if info, err := os.Stat(original(req.Workspace)); err == nil && info.IsDir() {
		cmd.Dir = original(req.Workspace)
	} else if _, err := os.Getwd(); err != nil || req.Workspace != "" {
		cmd.Dir = s.Journal.Path()
	}
	return cmd, func() { <-s.running }, true
}

// commandLine spells a request so that no text in it can be taken for a flag.
func (req *request) commandLine(v verb) (args []string, err error) {
	if req.Workspace != "" {
		args = append(args, "--workspace="+req.Workspace)
	}
	for _, name := range slices.Sorted(maps.Keys(req.Flags)) {
		if !slices.Contains(strings.Fields(v.flags), name) {
			return nil, fmt.Errorf("the verb cannot be given the flag %.80q", name)
		}
		values, isList := req.Flags[name].([]any)
		if !isList {
			values = []any{req.Flags[name]}
		}
		for _, value := range values {
			switch value := value.(type) {
			case bool:
				if value {
					args = append(args, "--"+name)
				}
			case string, json.Number:
				// The person cannot see which folder a relative one would be taken from.
				if to := fmt.Sprint(value); name == "to" && !filepath.IsAbs(to) {
					return nil, fmt.Errorf("%.200q is not a folder's full path", to)
				}
				args = append(args, fmt.Sprintf("--%s=%s", name, value))
			default:
				return nil, fmt.Errorf("the flag %s takes text, a number, true or false", name)
			}
		}
	}
	args = append(append(args, "--"), req.Args...)
	for i, arg := range args {
		if args[i] = original(arg); strings.Contains(args[i], "\x00") {
			return nil, errors.New("an argument has a NUL in it")
		}
	}
	return args, nil
}

// original returns the bytes that the JSON form of an events.Text stands for.
func original(text string) string {
	const mark = "\ufffd"
	parts := strings.Split(text, mark)
	for i := 1; i < len(parts); i++ {
		digits := parts[i][:min(len(parts[i]), 2)]
		if b, err := hex.DecodeString(digits); err == nil && len(b) == 1 && digits == strings.ToLower(digits) {
			parts[i] = string(b) + parts[i][2:]
		} else {
			parts[i] = mark + parts[i]
		}
	}
	return strings.Join(parts, "")
}

var errTooLarge = errors.New("too large")

// capped keeps the start of what is written to it. It takes the rest too, so that a verb is never stopped halfway.
type capped struct {
	kept  []byte
	limit int
	over  bool
}

func (c *capped) Write(p []byte) (int, error) {
	room := min(len(p), c.limit-len(c.kept))
	c.kept, c.over = append(c.kept, p[:room]...), c.over || room < len(p)
	return len(p), nil
}

// run returns what a verb printed, whatever its exit code: a conflict or a finding is an answer too.
func run(cmd *exec.Cmd, lines bool) (answer, error) {
	stdout, stderr := &capped{limit: maxAnswer}, &capped{limit: maxWarnings}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := cmd.Run()
	if stdout.over {
		return answer{}, errTooLarge
	}
	out := bytes.TrimSpace(stdout.kept)
	if last := out[bytes.LastIndexByte(out, '\n')+1:]; bytes.HasPrefix(last, []byte(`{"error":`)) {
		out = last
	} else if lines && (err == nil || len(out) > 0) {
		out = slices.Concat([]byte("["), bytes.ReplaceAll(out, []byte("\n"), []byte(",")), []byte("]"))
	}
	if !json.Valid(out) {
		return answer{}, errors.Join(fmt.Errorf("it gave no answer: %.500s", bytes.TrimSpace(stderr.kept)), err)
	}
	a := answer{Exit: cmd.ProcessState.ExitCode(), Output: out}
	for line := range strings.Lines(string(stderr.kept)) {
		if warning, ok := strings.CutPrefix(strings.TrimSpace(line), "warning: "); ok {
			a.Warnings = append(a.Warnings, events.Text(warning))
		}
	}
	return a, nil
}
