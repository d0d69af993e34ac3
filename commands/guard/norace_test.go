//go:build !race

package guard

const allocationLimit = 256 << 20
