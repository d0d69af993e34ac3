// The race detector cannot see into the programs that this runs, so that pass would only repeat the other.

//go:build !race

package wintest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"wakebook/cmd/internal/built"
)

// bottle is a Wine prefix of the test's own, and so a server of its own. It
// shares only the installed prefix's Windows folder, and has no drive but C.
type bottle struct {
	t     *testing.T
	drive string
	env   []string
}

func newBottle(t *testing.T) *bottle {
	if runtime.GOARCH != "amd64" {
		t.Skip("Wine runs the amd64 binary only on such a processor")
	}
	installed := os.Getenv("WAKEBOOK_WINEPREFIX")
	if installed == "" && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		t.Skip(`no Wine: eval "$(.ci/install-wine)"`)
	}
	if _, err := os.Stat(filepath.Join(installed, "system.reg")); err != nil {
		t.Fatalf("WAKEBOOK_WINEPREFIX must name the prefix that .ci/install-wine makes: %v", err)
	}
	prefix := t.TempDir()
	b := &bottle{t: t, drive: filepath.Join(prefix, "drive_c"), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + prefix, "TMPDIR=" + prefix, "LC_ALL=C.UTF-8",
		"WINEPREFIX=" + prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,mountmgr.sys=",
	}}
	for _, name := range []string{"system.reg", "user.reg", "userdef.reg"} {
		content, err := os.ReadFile(filepath.Join(installed, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(prefix, name), content, 0o600))
	}
	must(t, os.WriteFile(filepath.Join(prefix, ".update-timestamp"), []byte("disable\n"), 0o600))
	must(t, os.MkdirAll(filepath.Join(b.drive, "scratch"), 0o700))
	must(t, os.Mkdir(filepath.Join(prefix, "dosdevices"), 0o700))
	must(t, os.Symlink(b.drive, filepath.Join(prefix, "dosdevices", "c:")))
	must(t, os.Symlink(filepath.Join(installed, "drive_c", "windows"), filepath.Join(b.drive, "windows")))
	return b
}

func (b *bottle) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.drive, slices.Clone(b.env), pipeDelay
	return cmd
}

// boot starts the server and Wine's own programs, which would otherwise keep the first command's output open.
// Should this process be killed, the server leaves by itself a minute after its last client.
func (b *bottle) boot() {
	must(b.t, b.command("wineserver", "--persistent=60").Run())
	stop := func() { _ = b.command("wineserver", "--kill").Run() } // it may have left
	// A test that times out runs no clean-up, and a process whose parent died while starting it sleeps for ever and keeps the server.
	left := time.Hour
	if deadline, ok := b.t.Deadline(); ok {
		left = time.Until(deadline) - 30*time.Second
	}
	watchdog := time.AfterFunc(left, func() {
		b.t.Error("time is nearly up, so Wine is being stopped")
		stop()
	})
	b.t.Cleanup(func() {
		watchdog.Stop()
		stop()
		must(b.t, b.command("wineserver", "--wait").Run())
	})
	must(b.t, b.command("wine", "cmd", "/c", "exit").Run())
}

// name returns what Windows calls a path on the drive.
func (b *bottle) name(path string) string {
	return "C:" + strings.ReplaceAll(strings.TrimPrefix(path, b.drive), "/", `\`)
}

func TestUnderWine(t *testing.T) {
	b := newBottle(t)
	must(t, built.DependOn("../../.."))
	native, err := built.Binary(t.TempDir())
	must(t, err)
	t.Setenv("GOOS", "windows")
	t.Setenv("GOARCH", "amd64")
	t.Setenv("CGO_ENABLED", "0")
	program, err := built.Binary(b.drive)
	must(t, err)
	must(t, os.Rename(program, filepath.Join(b.drive, "wakebook.exe")))
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-buildvcs=false", "-o", filepath.Join(b.drive, "tests.exe")).CombinedOutput(); err != nil {
		t.Fatalf("build the tests for Windows: %v\n%s", err, out)
	}
	b.boot()

	t.Run("the Windows tests", func(t *testing.T) {
		out, err := b.command("wine", `C:\tests.exe`, "-test.v", "-test.timeout=6m", `-binary=C:\wakebook.exe`, `-scratch=C:\scratch`).CombinedOutput()
		if t.Logf("%s", out); err != nil || !strings.Contains(string(out), "--- PASS: TestASession") {
			t.Errorf("they did not pass: %v", err)
		}
	})
	t.Run("one store on both systems", func(t *testing.T) { shareAStore(t, b, native) })
}

// shareAStore has each system read, restore from and add to what the other wrote.
func shareAStore(t *testing.T, b *bottle, native string) {
	home := filepath.Join(b.drive, "shared")
	store, config := filepath.Join(home, "store"), filepath.Join(home, "config.yaml")
	linux := &rig{t: t, program: []string{native}, home: home, store: store, workspace: filepath.Join(home, "linux")}
	linux.env = []string{"HOME=" + home, "WAKEBOOK_HOME=" + store, "WAKEBOOK_CONFIG=" + config}
	windows := &rig{t: t, program: []string{"wine", `C:\wakebook.exe`}, workspace: filepath.Join(home, "windows")}
	windows.env = append(slices.Clone(b.env), "WAKEBOOK_HOME="+b.name(store), "WAKEBOOK_CONFIG="+b.name(config))
	linux.write(config, "")

	const name = "dossier/\u65e5\u672c \u00e9.txt"
	for _, from := range [][2]*rig{{linux, windows}, {windows, linux}} {
		writer, reader := from[0], from[1]
		writer.write(name, "line\r\nline\n"+writer.workspace)
		must(t, os.MkdirAll(reader.workspace, 0o755))
		point := writer.snapshot()
		writer.run("seal")
		writer.run("export", "--out", "proof.zip")

		wantIn(t, reader.run("log", "--json"), point)
		wantIn(t, reader.run("verify", "--content", "--json"), `"ok":true`)
		wantIn(t, reader.run("verify", "../"+filepath.Base(writer.workspace)+"/proof.zip", "--json"), `"ok":true`)
		copied := "../from-" + filepath.Base(writer.workspace)
		reader.run("restore", point, "--to", copied, "--confirm")
		reader.wantFile(copied+"/"+name, "line\r\nline\n"+writer.workspace)
	}
	for _, names := range [][]string{{"a:b"}, {"Twin", "twin"}} {
		for _, name := range names {
			linux.write(name, name)
		}
		point, last := linux.snapshot(), names[len(names)-1]
		wantIn(t, windows.exits(4, "restore", point, "--to", "../"+point, "--confirm", "--json"), `"left":[{"path":"`+last+`"`)
		windows.wantFile("../"+point+"/"+name, "line\r\nline\n"+linux.workspace)
		must(t, os.Remove(linux.path(last)))
	}
	if info, err := os.Stat(filepath.Join(home, "from-windows", name)); err != nil || info.Mode() != 0o644 {
		t.Errorf("a file from Windows is %v (%v)", info, err)
	}
}
