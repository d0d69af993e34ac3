package web

import (
	"cmp"
	"io"
	"net/http"
	"strings"
)

// export streams what "wakebook export" writes, which has no bound on its size.
func (s *Server) export(w http.ResponseWriter, r *http.Request) {
	cmd, done, ok := s.prepare(w, r, "export", verb{flags: "session host since format"})
	if !ok {
		return
	}
	defer done()
	w.Header().Set("Content-Type", "application/octet-stream")
	out, stderr := &counter{Writer: w}, &capped{limit: maxWarnings}
	cmd.Stdout, cmd.Stderr = out, stderr
	switch err := cmd.Run(); {
	case err == nil:
	case out.written > 0:
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	default:
		_, message, _ := strings.Cut(string(stderr.kept), "error: ")
		message, _, _ = strings.Cut(message, "\n")
		refuse(w, http.StatusUnprocessableEntity, "FAILED", cmp.Or(message, "wakebook export: "+err.Error()))
	}
}

type counter struct {
	io.Writer
	written int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += int64(n)
	return n, err
}
