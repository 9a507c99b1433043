//go:build !failpoint

// Package failpoint marks the places on either side of every write to git or
// the store, so that crash tests can kill the process at each of them. It does
// nothing unless the program is built with the tag "failpoint".
package failpoint

// Reach marks a place at which a crash must be survivable.
func Reach(string) {}
