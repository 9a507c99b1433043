package regenerate

import (
	"errors"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// mergeGoMod applies to our go.mod what the other side did to requirements,
// replacements and the Go version. Of two versions it takes the higher, as Go
// does. It fails if the other side has changed anything else.
func mergeGoMod(base, ours, theirs string) (string, bool) {
	baseFile, baseErr := modfile.Parse("go.mod", []byte(base), nil)
	ourFile, ourErr := modfile.Parse("go.mod", []byte(ours), nil)
	theirFile, theirErr := modfile.Parse("go.mod", []byte(theirs), nil)
	if errors.Join(baseErr, ourErr, theirErr) != nil {
		return "", false
	}
	theirRest := otherStatements(theirFile)
	if theirRest != otherStatements(baseFile) && theirRest != otherStatements(ourFile) {
		return "", false
	}
	err := errors.Join(
		mergeGoVersion(baseFile, ourFile, theirFile),
		mergeRequirements(baseFile, ourFile, theirFile),
		mergeReplacements(baseFile, ourFile, theirFile),
	)
	ourFile.SortBlocks()
	ourFile.Cleanup()
	return string(modfile.Format(ourFile.Syntax)), err == nil
}

// goModEntries returns what a go.mod says, an entry to a line. It has neither the blocks
// nor the "// indirect" marks, which `go mod tidy` changes after `go get`.
func goModEntries(content string) string {
	file, err := modfile.Parse("go.mod", []byte(content), nil)
	if err != nil {
		return content
	}
	var entries []string
	if file.Go != nil {
		entries = append(entries, "go "+file.Go.Version+"\n")
	}
	for _, require := range file.Require {
		entries = append(entries, "require "+require.Mod.String()+"\n")
	}
	for old, replacement := range replacementsOf(file) {
		entries = append(entries, "replace "+old+" => "+replacement+"\n")
	}
	slices.Sort(entries)
	return strings.Join(entries, "") + otherStatements(file)
}

var errBothChanged = errors.New("both sides have changed it")

// otherStatements returns the text of all that mergeGoMod does not merge.
func otherStatements(file *modfile.File) string {
	merged := []string{"go", "require", "replace"}
	rest := *file.Syntax
	rest.Stmt = slices.DeleteFunc(slices.Clone(rest.Stmt), func(statement modfile.Expr) bool {
		switch s := statement.(type) {
		case *modfile.Line:
			return slices.Contains(merged, s.Token[0])
		case *modfile.LineBlock:
			return slices.Contains(merged, s.Token[0])
		}
		return false
	})
	return string(modfile.Format(&rest))
}

func mergeGoVersion(base, ours, theirs *modfile.File) error {
	versionOf := func(file *modfile.File) string {
		if file.Go == nil {
			return ""
		}
		return file.Go.Version
	}
	merged, ok := pick(versionOf(base), versionOf(ours), versionOf(theirs))
	if !ok {
		merged = versionOf(ours)
		if version.Compare("go"+versionOf(theirs), "go"+merged) > 0 {
			merged = versionOf(theirs)
		}
	}
	if merged == versionOf(ours) {
		return nil
	}
	return ours.AddGoStmt(merged)
}

func requirementsOf(file *modfile.File) map[string]string {
	versions := map[string]string{}
	for _, require := range file.Require {
		versions[require.Mod.Path] = require.Mod.Version
	}
	return versions
}

func mergeRequirements(base, ours, theirs *modfile.File) error {
	inBase := requirementsOf(base)
	inOurs := requirementsOf(ours)
	inTheirs := requirementsOf(theirs)
	for _, require := range slices.Concat(theirs.Require, base.Require) {
		module := require.Mod.Path
		merged, ok := pick(inBase[module], inOurs[module], inTheirs[module])
		if !ok {
			// An absent version is the lowest, so a module that one side still needs stays.
			merged = slices.MaxFunc([]string{inOurs[module], inTheirs[module]}, semver.Compare)
		}
		var err error
		switch {
		case merged == inOurs[module]:
		case merged == "":
			err = ours.DropRequire(module)
		case inOurs[module] == "":
			ours.AddNewRequire(module, merged, require.Indirect)
		default:
			err = ours.AddRequire(module, merged)
		}
		if err != nil {
			return err
		}
		inOurs[module] = merged
	}
	return nil
}

// replacementsOf returns what replaces each module, both as path@version.
func replacementsOf(file *modfile.File) map[string]string {
	replacements := map[string]string{}
	for _, replace := range file.Replace {
		replacements[replace.Old.String()] = replace.New.String()
	}
	return replacements
}

func mergeReplacements(base, ours, theirs *modfile.File) error {
	inBase := replacementsOf(base)
	inOurs := replacementsOf(ours)
	inTheirs := replacementsOf(theirs)
	// Theirs come first, so that it is their line which is copied.
	for _, replace := range slices.Concat(theirs.Replace, base.Replace) {
		old := replace.Old.String()
		merged, ok := pick(inBase[old], inOurs[old], inTheirs[old])
		var err error
		switch {
		case !ok:
			err = errBothChanged
		case merged == inOurs[old]:
		case merged == "":
			err = ours.DropReplace(replace.Old.Path, replace.Old.Version)
		default:
			err = ours.AddReplace(replace.Old.Path, replace.Old.Version, replace.New.Path, replace.New.Version)
		}
		if err != nil {
			return err
		}
		inOurs[old] = merged
	}
	return nil
}
