// Package web serves the page and answers its requests. Each request runs one
// verb of the command line, so the page shows and does just what a script would.
package web

import (
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"wakebook/commands/access"
	"wakebook/events"
	"wakebook/journal"
)

//go:embed page
var page embed.FS

// Server is the page of one store, on one loopback port.
type Server struct {
	Journal        *journal.Journal
	Port           int
	Binary, Config string // the program that runs the verbs, and its settings file if one was named
	Workspace      string // the one to show first, or ""
	Version        string
	Detached       *syscall.SysProcAttr // keeps a terminal's Ctrl+C from a verb that is changing files

	running chan struct{} // has an item for each verb that is running
}

// Address returns the page's address on a port. With a token it is a link that signs the browser in.
func Address(port int, token string) string {
	address := "http://127.0.0.1:" + strconv.Itoa(port) + "/"
	if token != "" {
		address += "?token=" + token
	}
	return address
}

// Handler returns all of the server's routes.
func (s *Server) Handler() http.Handler {
	s.running = make(chan struct{}, maxRunning)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.shell)
	mux.HandleFunc("GET /page/", asset)
	api := http.NewServeMux()
	api.HandleFunc("GET /api/state", s.state)
	api.HandleFunc("POST /api/verb/{verb...}", s.verb)
	api.HandleFunc("POST /api/export", s.export)
	mux.Handle("/", s.requireToken(api))
	return s.requireOwnOrigin(mux)
}

// loopbackHosts returns the two ways in which a browser names a port of this machine.
func loopbackHosts(port int) []string {
	const httpPort = 80
	if port == httpPort {
		return []string{"127.0.0.1", "localhost"}
	}
	return []string{"127.0.0.1:" + strconv.Itoa(port), "localhost:" + strconv.Itoa(port)}
}

// requireOwnOrigin refuses other sites' pages, and names that were pointed at this machine.
func (s *Server) requireOwnOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy(nil))
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		host := strings.ToLower(r.Host)
		switch origins := r.Header.Values("Origin"); {
		case !slices.Contains(loopbackHosts(s.Port), host):
			refuse(w, http.StatusForbidden, "FOREIGN_HOST", "this server answers only at "+Address(s.Port, ""))
		case len(origins) > 0 && !slices.Equal(origins, []string{"http://" + host}):
			refuse(w, http.StatusForbidden, "FOREIGN_ORIGIN", "only wakebook's own page may call this server")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// contentPolicy allows the page's own files and requests, and no text to become markup or code.
func contentPolicy(framers []int) string {
	ancestors := ""
	for _, port := range framers {
		for _, host := range loopbackHosts(port) {
			ancestors += " http://" + host
		}
	}
	if ancestors == "" {
		ancestors = " 'none'"
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'; frame-ancestors" + ancestors
}

// requireToken wants the token in a header. A cookie would be sent to every other server on this machine too.
func (s *Server) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch ok, err := s.accepts(given); {
		case err != nil:
			refuse(w, http.StatusInternalServerError, "FAILED", err.Error())
		case !ok:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "NO_TOKEN", `the token is missing or no longer valid; "wakebook serve --link" prints it`)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// accepts reads the token each time, so that a renewal applies at once.
func (s *Server) accepts(given string) (bool, error) {
	if given == "" {
		return false, nil
	}
	token, err := access.Token(s.Journal)
	return err == nil && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1, err
}

// shell sends the empty page. Without the token that is a refusal, whose script
// goes on with the token that the browser has kept, or asks for one.
func (s *Server) shell(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy(access.Framers(s.Journal)))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Del("Cross-Origin-Resource-Policy") // the content policy says who may frame it
	if ok, _ := s.accepts(r.URL.Query().Get("token")); !ok {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}
	html, _ := page.ReadFile("page/index.html") // embedded
	_, _ = w.Write(html)                        // the browser has gone
}

// asset sends one of the page's files, which are the same for everyone.
func asset(w http.ResponseWriter, r *http.Request) {
	// The system's own table of types can be wrong on Windows, and a module of the wrong type does not load.
	kind := map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.Ext(r.URL.Path)]
	content, err := fs.ReadFile(page, strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil || kind == "" {
		refuse(w, http.StatusNotFound, "NOT_FOUND", "the page has no such file")
		return
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	_, _ = w.Write(content) // the browser has gone
}

// state tells an open page whether anything has been recorded since it last asked.
func (s *Server) state(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]any{"events": s.Journal.Reader().Acknowledged(), "workspace": events.Text(s.Workspace), "version": s.Version})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the browser has gone
}

// refuse answers as a verb does when it fails.
func refuse(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, map[string]any{"error": map[string]any{"code": code, "message": events.Text(message)}})
}
