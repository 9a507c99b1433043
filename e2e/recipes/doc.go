// Package recipes runs docs/recipes.md as it is written. The recipe that needs a
// database is in package toolchains.
package recipes
