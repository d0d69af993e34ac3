// Package wintest holds only tests, which drive the real Windows binary. On
// Windows they run as any others do. On Linux one test builds them and the
// binary for Windows, and runs both under Wine:
//
//	eval "$(.ci/install-wine)" && go test -v ./cmd/wakebook/wintest
//
// Without WAKEBOOK_WINEPREFIX that one is skipped, or fails if WAKEBOOK_REQUIRE_TOOLS=1.
// A test that needs something which Wine lacks tries it first, and says why it is skipped.
package wintest
