package runner

import (
	"regexp"
	"slices"
	"strings"
)

// What programs print when containment stops them. They print the same for
// other causes, so a match only adds a hint.
var (
	deniedWrite     = regexp.MustCompile(`(?i)permission ?denied|access ?(is )?denied|\bEACCES\b|os error 13\b`)
	deniedPrivilege = regexp.MustCompile(`(?i)uid_map|gid_map|setgroups|no new privileges|no usable sandbox|` +
		`\b(unshare|bwrap|mount|newuidmap|fusermount3?): .*(not permitted|denied|must be superuser)`)
)

var missingFile = regexp.MustCompile(`(?i)not found|no such file|no module named|cannot find|\bENOENT\b`)

// Hint returns lines to add to the reason for a failure, if the command's
// output suggests that the way we run commands is the cause. Each line starts
// with a line break.
func (r *Runner) Hint(output string) string {
	hint := ""
	switch {
	case !r.Contained():
	case deniedPrivilege.MatchString(output):
		hint = "\nContainment denies user namespaces, mounts and sudo: `contain = false` in the config lifts it"
	case deniedWrite.MatchString(output):
		hint = "\nContainment may have denied this. Commands may write only their worktree, $TMPDIR and tool caches: " +
			"`writable` in the config adds places, and `contain = false` lifts the limit"
		if !slices.Contains(r.limits.temps, "/tmp") && strings.Contains(output, "/tmp") {
			hint += ". /tmp is closed because it holds a checkout or Ralph's state"
		}
	}
	if r.environment != nil && missingFile.MatchString(output) {
		for _, warning := range r.environment.Warnings() {
			hint += "\n" + warning
		}
	}
	return hint
}
