package starter

import (
	"fmt"
	"slices"
	"strings"
)

// lockFile is a file that a tool writes, and that conflicts when two steps add dependencies.
type lockFile struct {
	paths []string
	// manifests holds those of its sources that can be merged entry by entry.
	manifests []string
	// run brings the file up to date with its sources, and upgrades nothing.
	run string
}

func (p project) goLockFile() *lockFile {
	lock := &lockFile{paths: []string{"go.sum"}, manifests: []string{"go.mod"}, run: "go mod tidy"}
	if slices.Contains(p.committed, "vendor/modules.txt") {
		lock.paths = append(lock.paths, "vendor")
		lock.run += " && go mod vendor"
	}
	return lock
}

// regenerateSetting writes the tables inline, so that a key which is added at the
// end of the file is still a top-level key.
func regenerateSetting(toolchains []toolchain) string {
	const comment = "\n# A conflict in these paths alone is settled by running the command, with no agent.\n" +
		"# Each entry is a [[regenerate]] table. Add one for each kind of generated code.\n"
	var entries strings.Builder
	for _, t := range toolchains {
		if t.lock == nil {
			continue
		}
		fmt.Fprintf(&entries, "  { paths = %s, ", list(t.lock.paths))
		if len(t.lock.manifests) > 0 {
			fmt.Fprintf(&entries, "manifests = %s, ", list(t.lock.manifests))
		}
		fmt.Fprintf(&entries, "run = %s },\n", tomlString(t.lock.run))
	}
	if entries.Len() == 0 {
		return comment + `# regenerate = [{ paths = ["gen/**"], run = "make generate" }]` + "\n"
	}
	return comment + "regenerate = [\n" + entries.String() + "]\n"
}
