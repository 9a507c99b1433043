//go:build !linux

package rewind

// Watch learns that nothing in a Mark has been touched. Only Linux can tell.
type Watch struct{}

// Start does nothing.
func (*Watch) Start(*Mark) {}

// Quiet is false.
func (*Watch) Quiet() bool { return false }

// Stop does nothing.
func (*Watch) Stop() {}
