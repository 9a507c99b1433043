package regenerate

import "path"

// Two steps that each add a dependency often write neighbouring lines of the
// manifest, which git takes for a conflict. So manifests are merged entry by entry.

// mergeManifest merges the three versions of a manifest, if it knows the format.
func mergeManifest(file, base, ours, theirs string) (string, bool) {
	switch {
	case path.Base(file) == "go.mod":
		return mergeGoMod(base, ours, theirs)
	case path.Ext(file) == ".json":
		return mergeJSON(base, ours, theirs)
	}
	return "", false
}

// entriesOf returns a file's text, without the layout that a manifest's own tool may change.
func entriesOf(file, content string) string {
	if path.Base(file) == "go.mod" {
		return goModEntries(content)
	}
	return content
}

// pick merges a value that no more than one side has changed, or both alike.
func pick(base, ours, theirs string) (string, bool) {
	switch {
	case theirs == base || theirs == ours:
		return ours, true
	case ours == base:
		return theirs, true
	}
	return "", false
}
