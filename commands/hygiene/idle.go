package hygiene

import (
	"os"
	"slices"
	"time"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/live"
)

// Due reports whether idle maintenance has anything to do in the workspace at root.
func Due(root string, h *policy.Hygiene) bool {
	return h.Enabled && (h.AutonomousMode || h.AutoArchive || h.AutoScan && (h.NotifyAgent || h.CatalogEnabled && HasCatalog(root, h.Catalog())))
}

// AwaitIdle waits for idleSeconds, and reports whether the workspace is at rest: no later turn has
// ended, which has a process of its own waiting, and no call is writing.
func (j *Janitor) AwaitIdle() (bool, error) {
	mine, file := events.NewID().String(), j.cachePath(".idle")
	if err := disk.ReplaceCache(file, disk.Bytes([]byte(mine))); err != nil {
		return false, err
	}
	time.Sleep(time.Duration(j.Settings.Hygiene.IdleSeconds * float64(time.Second)))
	if latest, _ := os.ReadFile(file); string(latest) != mine {
		return false, nil
	}
	err := j.Keeper.Live.Refresh()
	// A run lasts as long as the agent that it started, and a host may never report the end of a call.
	busy := slices.ContainsFunc(j.Keeper.Live.Workspace(j.Root).Writers, func(w live.Writer) bool {
		return w.Host != live.RunHost && events.Now().Sub(w.Since) < 15*time.Minute
	})
	return err == nil && !busy, err
}

// Maintain runs one cycle of idle maintenance. It refreshes a catalog that exists, and changes files only as
// far as autonomousMode and autoArchive allow. The run is nil if no file was to be changed.
func (j *Janitor) Maintain() (*Run, error) {
	h := &j.Settings.Hygiene
	j.automatic = true
	defer func() { j.automatic = false }()
	if !Due(j.Root, h) {
		return nil, nil
	}
	if !h.AutonomousMode && !h.AutoArchive {
		_, err := j.Scan()
		return nil, err
	}
	actions, organize := []string{events.ActionArchive}, h.AutonomousMode && h.Value.Organization.MoveFiles
	if h.AutoArchive || h.Value.AllowDelete {
		actions = append(actions, events.ActionDelete)
	}
	if organize {
		actions = append(actions, events.ActionRetain, events.ActionReview)
	}
	plan, err := j.Plan(Selection{Actions: actions})
	if err != nil || len(plan.Actions) == 0 {
		return nil, err
	}
	return j.Apply(Apply{Plan: plan.ID, Token: plan.Token, Confirm: true, Organize: organize})
}
