package environ

import "testing"

func TestTheFolderThatMiseSettingsAreFor(t *testing.T) {
	for file, want := range map[string]string{
		"mise.toml": "", ".mise.local.toml": "", ".config/mise.toml": "", ".config/mise/config.toml": "",
		"web/mise.toml": "web/", "a/b/.mise/config.toml": "a/b/", "a/.config/mise/config.ci.toml": "a/",
		"promise.toml": "none", "mise/tasks/a.toml": "none",
	} {
		got := "none"
		if match := miseFile.FindStringSubmatch(file); match != nil {
			got = match[1]
		}
		if got != want {
			t.Errorf("%s is for %q, want %q", file, got, want)
		}
	}
}
