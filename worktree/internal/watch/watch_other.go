//go:build !linux

package watch

// Watch learns that some entries have not been touched. Only Linux can tell.
type Watch struct{}

// Start does nothing.
func (*Watch) Start([]Entry) {}

// Quiet is false.
func (*Watch) Quiet() bool { return false }

// Stop does nothing.
func (*Watch) Stop() {}
