package cli

import (
	"runtime/debug"
	"strings"
)

// version is set by the linker in a release.
var version string

// buildVersion returns the release's version, or else what the go command has recorded.
func buildVersion() string {
	info, ok := debug.ReadBuildInfo()
	if version != "" || !ok {
		return version
	}
	return versionOf(info)
}

// versionOf returns the module's version, and adds the commit if that does not name it.
func versionOf(info *debug.BuildInfo) string {
	for _, setting := range info.Settings {
		commit := setting.Value[:min(len(setting.Value), 12)]
		if setting.Key == "vcs.revision" && !strings.Contains(info.Main.Version, commit) {
			return info.Main.Version + " (commit " + commit + ")"
		}
	}
	return info.Main.Version
}
