package hosttest

import (
	"os"
	"path/filepath"
	"testing"
)

// .ci/check-release checks that a release's bundle is the one that --portable packs.
func TestDSHInstallsThePortableBundle(t *testing.T) {
	r := newDSHRig(t)
	r.write(r.path(".env"), "TOKEN=planted-secret\n", 0o600)
	// The program that packs it is gone by the time that it is used.
	archive, packer := filepath.Join(r.home, "bundle.tgz"), filepath.Join(r.home, "packer")
	r.run(nil, "cp", r.binary, packer)
	r.run(nil, packer, "dsh-bundle", "--portable", archive)
	must(t, os.Remove(packer))

	r.env = append(r.env, "PATH="+filepath.Dir(r.host)+":"+filepath.Dir(r.binary)+":/usr/bin:/bin")
	r.run(nil, r.host, "plugin", "--profile", "headless", "add", "--offline", archive)
	r.headless(script{"go": {dshBash("packed", "cat .env")}}).told("packed", "wakebook blocked this call")
	r.expectCalls("packed blocked-hard")
}
