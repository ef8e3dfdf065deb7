//go:build !linux

package evidence_test

// watchMemory reports nothing where there is no /proc, so only the cap on time holds there.
func watchMemory(int) (peak func() int64) { return func() int64 { return 0 } }
