package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"wakebook/commands/sessions/procs"
	"wakebook/commands/sessions/review"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/receipts/dsh"
)

// dshWarden changes the registry through the bundle while the host runs, and in its file while it is stopped.
type dshWarden struct{ Site }

// dshProcess is a running host whose bundle takes requests.
type dshProcess struct {
	inbox string
	dsh.Status
}

// dshPatience is how long a bundle has for anything but a model's answer.
const dshPatience = 10 * time.Second

// ask leaves a request in the bundle's inbox, and waits for the answer to appear beside it.
func (p *dshProcess) ask(ctx context.Context, request dsh.Request, answer any) error {
	base := filepath.Join(p.inbox, events.NewID().String())
	text, _ := json.Marshal(request) // strings always encode
	if err := disk.Replace(base+dsh.RequestSuffix, disk.Bytes(text)); err != nil {
		return err
	}
	defer os.Remove(base + dsh.RequestSuffix)
	defer os.Remove(base + dsh.AnswerSuffix)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if text, err := os.ReadFile(base + dsh.AnswerSuffix); err == nil {
			return dsh.ParseAnswer(text, answer)
		}
		select {
		case <-ctx.Done():
			return errors.New("its bundle does not answer")
		case <-time.After(pause):
		}
	}
}

func (p *dshProcess) tell(request dsh.Request, answer any) error {
	ctx, cancel := context.WithTimeout(context.Background(), dshPatience)
	defer cancel()
	return p.ask(ctx, request, answer)
}

// running returns the hosts that use this folder, and what each says of some sessions.
// An idle one holds no lock, so one without the bundle shows only in the list of processes.
func (w dshWarden) running(ids []string) (hosts []*dshProcess, err error) {
	all, err := procs.List()
	if err != nil {
		return nil, fmt.Errorf("see whether DeepSeek Harness is running: %w", err)
	}
	for _, process := range all {
		p := &dshProcess{inbox: dsh.Inbox(w.Dir, strconv.Itoa(process.PID))}
		_, absent := os.Stat(p.inbox)
		isHost := dsh.IsCommand(process.Args) && w.usedBy(process.PID)
		failure := errors.New("it has not loaded wakebook's bundle")
		if absent == nil {
			failure = p.tell(dsh.Request{Op: dsh.OpStatus, IDs: ids}, &p.Status)
		}
		if failure == nil {
			hosts = append(hosts, p)
		} else if isHost && procs.Alive(process.PID, "") {
			return nil, refuse(CodeHostRunning, `DeepSeek Harness is running, as the process %d, and %w; stop it, or run "wakebook init" and restart it`, process.PID, failure)
		}
	}
	return hosts, nil
}

// usedBy reports whether a host's process may be using this folder.
func (w dshWarden) usedBy(pid int) bool {
	getenv := procs.Getenv(pid)
	if getenv == nil {
		return true
	}
	if getenv("HOME") == "" && getenv("DSH_HOME") == "" {
		return false // another user's
	}
	home := w.Home(getenv, getenv("HOME"))
	return !filepath.IsAbs(home) || workspace.Resolve(home) == w.Dir
}

func (w dshWarden) idle(s *Session, removing bool) error {
	for _, log := range s.logs {
		if removing && disk.Held(dsh.WriterLock(log.Path)) {
			return refuse(CodeLive, "DeepSeek Harness is writing to it")
		}
	}
	hosts, err := w.running(append(s.ids(), s.ID))
	for _, host := range hosts {
		if len(host.Working) > 0 {
			return refuse(CodeLive, "its agent is at work in DeepSeek Harness")
		} else if removing && len(host.Loaded) > 0 {
			return refuse(CodeLive, "DeepSeek Harness has it loaded, and lets go only when it is restarted")
		}
	}
	return err
}

// set gives sessions their standings, in order. With uncache, their cached titles go.
func (w dshWarden) set(standings []dsh.Standing, uncache bool) error {
	hosts, err := w.running(nil)
	if err != nil {
		return err
	}
	if hosts = slices.DeleteFunc(hosts, func(p *dshProcess) bool { return !p.Registry }); len(hosts) == 0 {
		return w.edit(standings, uncache)
	}
	for _, host := range hosts {
		if err := host.tell(dsh.Request{Op: dsh.OpSet, Standings: standings, Uncache: uncache}, new(struct{})); err != nil {
			return refuse(CodeHostFailed, "change the registry of the running DeepSeek Harness: %w", err)
		}
	}
	return nil
}

// edit is set for a host that is stopped.
func (w dshWarden) edit(standings []dsh.Standing, uncache bool) error {
	registry, err := dsh.ReadRegistry(w.Dir)
	if err != nil {
		return refuse(CodeUnknownLayout, "%w", err)
	}
	write := func(name string, text []byte) error {
		file := workspace.Resolve(workspace.Abs(w.Dir, name))
		if err := disk.MakeDir(filepath.Dir(file)); err != nil {
			return err
		}
		return disk.Replace(file, disk.Bytes(text))
	}
	for _, name := range [...]string{dsh.RegistryFile, dsh.CacheFile} {
		disk.RemoveTemps(workspace.Resolve(workspace.Abs(w.Dir, name)))
	}
	var ids []string
	before := registry.Encode()
	for _, s := range standings {
		registry.Set(s)
		ids = append(ids, s.ID)
	}
	if after := registry.Encode(); !slices.Equal(before, after) {
		if err := write(dsh.RegistryFile, after); err != nil {
			return err
		}
	}
	if !uncache {
		return nil
	} else if cache := dsh.CacheWithout(w.Dir, ids); cache != nil {
		return write(dsh.CacheFile, cache)
	}
	return nil
}

func (w dshWarden) mark(s *Session, archived bool) error {
	registry, err := dsh.ReadRegistry(w.Dir)
	if err != nil {
		return refuse(CodeUnknownLayout, "%w", err)
	}
	standing := registry.Standing(s.ID)
	standing.Archived = archived
	return w.set([]dsh.Standing{standing}, false)
}

// standing returns the standings in the order that puts each session back before one that is already there.
func (w dshWarden) standing(s *Session) ([]byte, error) {
	registry, err := dsh.ReadRegistry(w.Dir)
	if err != nil {
		return nil, refuse(CodeUnknownLayout, "%w", err)
	}
	var all []dsh.Standing
	for _, id := range s.ids() {
		all = append(all, registry.Standing(id))
		registry.Set(dsh.Standing{ID: id})
	}
	slices.Reverse(all)
	return json.Marshal(all)
}

func (w dshWarden) remove(s *Session, removeFiles func() error) error {
	if err := removeFiles(); err != nil {
		return err
	}
	var none []dsh.Standing
	for _, id := range s.ids() {
		none = append(none, dsh.Standing{ID: id})
	}
	return w.set(none, true)
}

func (w dshWarden) admit(held *vault.Copy) error {
	var all []dsh.Standing
	if err := json.Unmarshal(held.Standing, &all); err != nil {
		return refuse(CodeDamaged, "its copy does not say how the registry had it: %w", err)
	}
	// Where the host has nothing, whatever it has learnt since is left.
	if all = slices.DeleteFunc(all, func(s dsh.Standing) bool { return !s.Archived && s.Workspace == "" }); len(all) == 0 {
		return nil
	}
	return w.set(all, false)
}

// dshModel returns the model of a running host.
func (m *Manager) dshModel() (review.Model, string, error) {
	for _, site := range m.Sites {
		if _, is := site.Layout.(dsh.Host); !is {
			continue
		}
		hosts, err := dshWarden{site}.running(nil)
		if err != nil {
			return nil, "", err
		}
		for _, host := range hosts {
			if route := host.Model; route != nil {
				return func(ctx context.Context, system, question string) (string, error) {
					var answer struct{ Text string }
					deadline, _ := ctx.Deadline()
					err := host.ask(ctx, dsh.Request{Op: dsh.OpComplete, Model: route, System: system, Question: question, Deadline: deadline.UnixMilli()}, &answer)
					return answer.Text, err
				}, route.Model + " of " + route.Provider + ", through DeepSeek Harness", nil
			}
		}
	}
	return nil, "", errors.New(`a review by DeepSeek Harness's model needs it to be running with wakebook's bundle; start "dsh web", or use --review offline`)
}
