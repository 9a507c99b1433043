package cli

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionNamesTheCommitOnce(t *testing.T) {
	for module, want := range map[string]string{
		"v1.2.0":                             "v1.2.0 (commit 0123456789ab)",
		"v0.0.0-20260101000000-0123456789ab": "v0.0.0-20260101000000-0123456789ab",
	} {
		got := versionOf(&debug.BuildInfo{
			Main:     debug.Module{Version: module},
			Settings: []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123456789abcdef0123"}},
		})
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
