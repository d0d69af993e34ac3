//go:build race

package guard

// The race detector turns off the packing of tiny objects and empties pools, so the same work allocates more.
const allocationLimit = 320 << 20
