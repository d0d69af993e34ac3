package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/projections/live"
)

// context is what the verbs share.
type context struct {
	name                  string // the verb
	json                  bool
	workspaceFlag, config string
	lenient               bool // the verb goes on with safe settings if the file is broken

	out, errs *ui.Printer
	bar       *ui.Bar

	journal *journal.Journal
	views   *projections.Store
}

func newContext() *context {
	return &context{out: ui.NewPrinter(os.Stdout), errs: ui.NewPrinter(os.Stderr), bar: ui.NewBar(os.Stderr)}
}

// print writes a value as one line of JSON.
func (c *context) print(v any) {
	enc := json.NewEncoder(c.out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // the values are our own, and finish reports a failed write
}

// tell writes a message to standard error, after what has been printed so far.
func (c *context) tell(style ui.Style, label, text string) {
	c.bar.Clear()
	_ = c.out.Flush() // finish reports a failed write
	c.errs.Message(style, label, text)
	_ = c.errs.Flush() // there is nowhere left to report it
}

func (c *context) warn(text string) { c.tell(ui.Yellow, "warning", text) }

func (c *context) hint(format string, args ...any) {
	if !c.json {
		c.tell(ui.Dim, "hint", fmt.Sprintf(format, args...))
	}
}

// open finds the store. Neither this nor a query creates one.
func (c *context) open() error {
	dir, err := journal.Home()
	if err != nil {
		return err
	}
	if c.journal, err = journal.Open(dir); err != nil {
		return err
	}
	c.views = projections.Open(c.journal)
	c.views.Progress = c.bar.Step("indexing")
	return nil
}

// locate returns the workspace: the one named, else the nearest folder that is
// known or is a git root, else the working directory.
func (c *context) locate(state *live.State) (string, error) {
	if c.workspaceFlag != "" {
		root := workspace.Resolve(c.workspaceFlag)
		if info, err := os.Stat(root); (err != nil || !info.IsDir()) && !state.Known(root) {
			return "", fmt.Errorf("the workspace %s is not a folder, and nothing was recorded there", root)
		}
		return root, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		// The folder that the shell is in may be the very one that was deleted.
		if dir = os.Getenv("PWD"); !filepath.IsAbs(dir) {
			return "", fmt.Errorf("find the working directory: %w; name the workspace with --workspace", err)
		}
	}
	dir = workspace.Resolve(dir)
	top := workspace.GitRoot(dir)
	if root := workspace.Nearest(dir, func(d string) bool { return d == top || state.Known(d) }); root != "" && !workspace.Broad(root) {
		return root, nil
	}
	return dir, nil
}

// here is the current workspace.
type here struct {
	*points.Keeper
	root     string
	settings policy.Settings
}

// enter opens the store and the workspace, and ends any restore that was interrupted there.
func (c *context) enter(feature string) (*here, error) {
	paceCollector()
	if err := c.open(); err != nil {
		return nil, err
	}
	keeper, err := points.NewKeeper(c.journal, policy.Points{})
	if err != nil {
		return nil, err
	}
	h := &here{Keeper: keeper}
	if h.root, err = c.locate(keeper.Live); err != nil {
		return nil, err
	}
	if h.settings, err = c.settings(feature, h.root); err != nil {
		return nil, err
	}
	h.Limits, h.Progress, h.Notify = h.settings.Points, c.bar.Set, c.warn
	c.finishForget(keeper.Live)
	if err := h.Recover(h.root); err != nil {
		c.warn(err.Error())
	}
	return h, nil
}

func (c *context) settings(feature, root string) (policy.Settings, error) {
	settings, err := policy.Load(c.config, feature, root)
	for _, notice := range settings.Notices {
		c.warn(notice)
	}
	switch {
	case err == nil:
	case c.lenient:
		c.warn(err.Error())
	case errors.Is(err, policy.ErrPathEscape):
		return settings, &failure{exit: exitRefused, code: "PATH_ESCAPE", message: err.Error()}
	default:
		return settings, &failure{exit: exitFailed, code: "BAD_SETTINGS", message: err.Error()}
	}
	return settings, nil
}

// relative returns a path that a person typed as the workspace at root spells it.
func relative(root, path string) (string, error) {
	if path == "" {
		return "", &failure{exit: exitUsage, code: "USAGE", message: "a path is empty"}
	}
	if rel, inside := workspace.Rel(root, workspace.ResolveParent(path)); inside {
		return rel, nil
	}
	// A folder on the way may have become a link that leads out.
	dir, err := os.Getwd()
	abs := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		if dir = workspace.Resolve(dir); err != nil || !workspace.Within(root, dir) {
			dir = root // from outside, a relative path can only be meant from the workspace's top
		}
		abs = filepath.Join(dir, path)
	}
	if rel, inside := workspace.Rel(root, abs); inside {
		return rel, nil
	}
	return "", &failure{exit: exitUsage, code: "USAGE", message: fmt.Sprintf("%q is outside the workspace %s", path, root)}
}

// section prints a table after a blank line, unless it is empty.
func (c *context) section(rows [][]ui.Cell, headings ...string) {
	if len(rows) > 0 {
		c.out.Line()
		c.out.Table(rows, headings...)
	}
}

// readFile has read go through a large file, or standard input for "-", with a progress bar.
func (c *context) readFile(name string, read func(io.Reader) error) (err error) {
	f := os.Stdin
	if name != "-" {
		if f, err = os.Open(name); err != nil {
			return err
		}
		defer f.Close()
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a folder, not a file", name)
	}
	return read(c.bar.Reader("reading", f, info.Size()))
}

func relativeAll(root string, paths []string) (rels []string, err error) {
	for _, path := range paths {
		rel, err := relative(root, path)
		if err != nil {
			return nil, err
		}
		rels = append(rels, rel)
	}
	return rels, nil
}
