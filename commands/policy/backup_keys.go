package policy

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"wakebook/events"
)

func backupKeys() []key {
	return []key{
		{"backup", "dir", false, setBackupDir},
		{"backup", "keep", false, into(func(s *Settings) reader { return whole(&s.Backup.Keep, 1, unbounded) })},
		{"backup", "interval", false, setBackupInterval},
		{"backup", "onShutdown", false, into(func(s *Settings) reader { return onOff(&s.Backup.OnShutdown) })},
	}
}

func setBackupDir(d *decoder, value *yaml.Node) error {
	if value.Kind != yaml.ScalarNode {
		return want("a path", value)
	}
	if value.Value == "" || isNull(value) && value.Value != "~" {
		return nil
	}
	dir, err := absolutePath(value.Value)
	if err == nil && !filepath.IsAbs(dir) {
		return fmt.Errorf("%.60q is not an absolute path on this system", dir)
	}
	d.settings.Backup.Dir = dir
	return err
}

func setBackupInterval(d *decoder, value *yaml.Node) error {
	text := strings.ToLower(strings.ReplaceAll(value.Value, " ", ""))
	if value.Kind == yaml.ScalarNode && (isNull(value) || text == "" || text == "off" || text == "false" || text == "0") {
		return nil
	}
	interval, ok := events.ParseAge(text)
	if !ok || interval < time.Minute {
		return want("off, or a time of at least a minute such as 12h or 7d", value)
	}
	d.settings.Backup.Interval = interval
	return nil
}
