package gitcmd

import "strings"

// noConfiguredHooks turns off the hooks of hook.NAME.command, which
// core.hooksPath does not reach, for each event that our commands can raise.
func noConfiguredHooks() []string {
	var options []string
	for _, event := range []string{
		"reference-transaction", "post-index-change", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc",
		"pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push", "pre-rebase",
	} {
		options = append(options, "-c", "hook."+event+".enabled=false")
	}
	return options
}

// HookKeys matches the config keys that define a hook.
const HookKeys = `^hook\..+\.command$`

// TakeHooks removes the hooks from settings, and returns the options that turn
// them off by name. Git 2.54 cannot yet turn off an event.
func TakeHooks(settings map[string]string) []string {
	var options []string
	for key := range settings {
		if strings.HasPrefix(key, "hook.") {
			// Unlike -c, this option takes a name with "=" in it.
			options = append(options, "--config-env="+strings.TrimSuffix(key, "command")+"enabled="+falseVariable)
			delete(settings, key)
		}
	}
	return options
}

// falseVariable holds "false" in the environment of our git.
const falseVariable = "RALPH_GIT_FALSE"
