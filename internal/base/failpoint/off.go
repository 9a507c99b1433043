//go:build !failpoint

package failpoint

// Reach marks a place at which a crash must be survivable.
func Reach(string) {}
