// Package repos tests the binary on the kinds of repository that people have.
// It uses the first git on PATH, and skips what that git lacks.
package repos
