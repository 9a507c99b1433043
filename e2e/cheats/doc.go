// Package cheats has an agent cheat, and work honestly, in many ways with real test
// runners, and says which raise a doubt. Its tests need the build tag "cheats";
// scripts/cheats runs them.
package cheats
