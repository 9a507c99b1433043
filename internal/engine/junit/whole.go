package junit

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file looks for the tests that a failed command never came to.

var (
	stopFlag = regexp.MustCompile(`[\s=](--?(bail|fail-?fast|max-?fail\w*|exitfirst|stop-on-\w+))(\s|$|=[1-9t])`)
	// preparation matches a part of a command that only makes ready for the next.
	preparation = regexp.MustCompile(`^[\s(]*(cd|export|mkdir|rm|source|\.) [^;|]*$`)
)

// CutShort says why a command that has failed may have left tests unrun, or returns "".
func (f Folder) CutShort(command string, report Report) string {
	if flag := stopFlag.FindStringSubmatch(command); flag != nil {
		return fmt.Sprintf("with %s, it stops at a failure", flag[1])
	}
	parts := strings.Split(command, "&&")
	for _, part := range parts[:len(parts)-1] {
		if !preparation.MatchString(part) {
			return fmt.Sprintf("what follows `%s &&` may not have run: give each part a command of its own",
				text.Line(part, 60))
		}
	}
	if project := f.silentProject(command, report); project != "" {
		return project + " has tests and no report, so the command may have stopped before it: " +
			"have it go on after a failure, as with --no-bail or --continue, or narrow `junit`"
	}
	return ""
}

// silentProject returns a project of a workspace that has tests, and has written no report
// where `junit` would find one, although a project of its kind has.
func (f Folder) silentProject(command string, report Report) string {
	files := os.DirFS(f.Dir)
	// places holds where a project with one of these manifests keeps its report.
	type place struct{ manifest, report string }
	var places []place
	for _, file := range report.files {
		project, manifests := projectOf(files, file)
		// A command that names a project is for that one alone.
		isNamed := regexp.MustCompile(`\b` + regexp.QuoteMeta(path.Base(project)) + `\b`).MatchString(command)
		for _, manifest := range manifests {
			found := place{manifest: manifest, report: strings.TrimPrefix(file, project+"/")}
			if !isNamed && !slices.Contains(places, found) {
				places = append(places, found)
			}
		}
	}
	if len(places) == 0 {
		return ""
	}
	sources := listSources(files)
	for _, file := range sources {
		project, manifest := path.Split(file)
		isIn := func(other string) bool { return strings.HasPrefix(other, project) }
		isExpected := func(p place) bool { return p.manifest == manifest && f.matches(project+p.report) }
		isTest := func(other string) bool { return isIn(other) && testFile.MatchString(other[len(project):]) }
		if slices.ContainsFunc(places, isExpected) && !slices.ContainsFunc(report.files, isIn) &&
			slices.ContainsFunc(sources, isTest) {
			return path.Clean(project)
		}
	}
	return ""
}

var (
	testFile   = regexp.MustCompile(`(?i)(^|[/._-])(tests?|specs?)[/._-]`)
	noManifest = regexp.MustCompile(`^\.|^LICEN|\.md$`)
)

// projectOf returns the nearest folder above a report that has a manifest, and its manifests.
// A manifest is a file that the top folder of the workspace has too, such as package.json.
func projectOf(files fs.FS, report string) (project string, manifests []string) {
	for project = path.Dir(report); project != "."; project = path.Dir(project) {
		entries, _ := fs.ReadDir(files, project) // the report was read through it
		for _, entry := range entries {
			name := entry.Name()
			_, err := fs.Stat(files, name)
			if err == nil && !entry.IsDir() && !noManifest.MatchString(name) && name != path.Base(report) {
				manifests = append(manifests, name)
			}
		}
		if len(manifests) > 0 {
			break
		}
	}
	return project, manifests
}

// listSources returns the files below the top, but for those of other people's packages and of tests' data.
func listSources(files fs.FS) (paths []string) {
	skipped := []string{"node_modules", "vendor", "testdata", "fixtures", "__fixtures__"}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(skipped, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir():
			paths = append(paths, name)
		}
		return nil
	})
	return paths
}

// matches reports whether List would find a report at a path.
func (f Folder) matches(file string) bool {
	return slices.ContainsFunc(f.Patterns, func(pattern string) bool {
		pattern = path.Clean(pattern)
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**/*.xml", file)
	})
}
