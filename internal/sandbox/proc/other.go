//go:build !linux && !darwin

package proc

import (
	"context"
	"errors"
)

var errUnsupported = errors.New("ralph runs on Linux and macOS; on Windows, run it inside WSL")

// Run fails on this system.
func Run(context.Context, Spec) (exit int, err error) { return -1, errUnsupported }

// Sweep finds nothing on this system, where Run starts nothing.
func Sweep(string) int { return 0 }

// Await fails on this system.
func Await(context.Context, string) error { return errUnsupported }

// Ancestors finds none on this system.
func Ancestors() []int { return nil }

// Stopped reports false on this system.
func Stopped(int) bool { return false }
