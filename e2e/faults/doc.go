// Package faults tests the binary under crashes, signals, unruly workers and
// failing disks. scripts/soak runs its long form.
package faults
