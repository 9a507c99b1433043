//go:build !linux

package contain

import "errors"

// Available returns nil if writes can be contained here, and otherwise why not.
func Available() error { return errors.New("write containment needs Landlock, which only Linux has") }

// RestrictThread fails with the error of [Available].
func RestrictThread([]string) error { return Available() }
