//go:build !linux

package disk

import "os"

func swapIn(temp, path string) error { return os.Rename(temp, path) }
