// Package hosttest holds only tests. They run wakebook as the hook of the real
// hosts, which a scripted model server tells what to do:
//
//	eval "$(.ci/install-hosts && .ci/install-dsh)" && go test ./cmd/wakebook/hosttest
//
// The host gets an empty environment, a scratch home folder, a made-up key and a
// network namespace with nothing but loopback, so the tests need Linux. Without
// that or WAKEBOOK_CLAUDE they are skipped, or fail if WAKEBOOK_REQUIRE_TOOLS=1.
package hosttest
