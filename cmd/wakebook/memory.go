package main

import (
	"runtime"
	"runtime/debug"
)

// A stack starts small, and each doubling looks up every frame in the binary's
// tables, whose pages then have to be mapped. Growing it once, while it is shallow, is cheaper.
func init() { growStack(false) }

// growStack has a large frame, which it never touches.
//
//go:noinline
func growStack(touch bool) {
	if touch {
		var frame [96 << 10]byte
		runtime.KeepAlive(&frame)
	}
}

// paceCollector lets the heap outgrow what is alive by a fixed amount rather than
// in proportion. Most hooks then end before they need a collection, and the trees
// of a huge workspace do not cost twice their size. A memory limit would instead
// keep the collector running once they passed it.
func paceCollector() {
	const slack, leastPercent, mostPercent = 20 << 20, 10, 400
	var pace func(percent int)
	pace = func(percent int) {
		debug.SetGCPercent(percent)
		// Nothing refers to this, so the next collection frees it.
		runtime.AddCleanup(new(*int), func(struct{}) {
			var heap runtime.MemStats // runtime/metrics would add to every hook's start-up
			runtime.ReadMemStats(&heap)
			pace(int(min(max(100*slack/(heap.HeapAlloc+1), leastPercent), mostPercent)))
		}, struct{}{})
	}
	pace(mostPercent)
}
