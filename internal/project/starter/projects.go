package starter

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// project is a folder that holds a manifest.
type project struct {
	folder
	kind     *ecosystem
	manifest string
	recipe   recipe
	// whole is the project whose commands also serve this one, if it is a member of a workspace.
	whole *project
	// isAside says that its folder's name keeps it out of the gate.
	isAside bool
	// gaveWay says that the gate of the project around it is used instead.
	gaveWay bool
}

// A guess by name only keeps a project out of the gate, and the user is told of each.
var (
	asideFolder = regexp.MustCompile(`(?i)(^|/)(\.[^/]+|_*(examples?|samples?|demos?|playgrounds?|templates?|` +
		`docs?|benchmarks?|bench|benches|fuzz|fuzzing|fixtures?|test-?data|vendor|third[_-]?party|external|deps|` +
		`node_modules|android|ios)_*)(/|$)`)
	testFolder = regexp.MustCompile(`(?i)(^|/)_*(tests?|spec|e2e)_*(/|$)`)
)

// findProjects returns every project, in the order of the table, and each before those within it.
func findProjects(files Files) []*project {
	pathsOfName := map[string][]string{}
	for _, file := range files.Paths() {
		name := path.Base(file)
		pathsOfName[name] = append(pathsOfName[name], file)
	}
	var all []*project
	for i := range ecosystems {
		var manifests []string
		for name, paths := range pathsOfName {
			if doublestar.MatchUnvalidated(ecosystems[i].manifest, name) {
				manifests = append(manifests, paths...)
			}
		}
		slices.Sort(manifests)
		all = append(all, ecosystems[i].projects(files, manifests)...)
	}
	for _, p := range all {
		if p.recipe.isLastResort {
			p.giveWay(all)
		}
	}
	return all
}

func (e *ecosystem) projects(files Files, manifests []string) []*project {
	files.Read(manifests...) // one call for all is much quicker than one for each
	inFolder := map[string]*project{}
	for _, manifest := range manifests {
		if dir := path.Dir(manifest); inFolder[dir] == nil {
			inFolder[dir] = &project{folder: folder{files, dir}, kind: e, manifest: manifest}
		}
	}
	projects := slices.SortedFunc(maps.Values(inFolder), func(a, b *project) int {
		return strings.Compare(a.prefix(), b.prefix())
	})
	for _, p := range projects {
		for _, f := range p.above() {
			if outer := inFolder[f.dir]; outer != nil && e.includes(outer.folder, p.folder) {
				p.whole = outer
				break
			}
		}
		p.isAside = asideFolder.MatchString(p.dir) || testFolder.MatchString(p.dir)
		if p.isAside && e.isTestProject != nil {
			p.isAside = !e.isTestProject(p.folder)
		}
		if p.whole == nil && !p.isAside {
			p.recipe = e.recipeFor(p.folder)
		}
	}
	return projects
}

// includes reports whether the commands of one project also serve a project within it.
func (e *ecosystem) includes(outer, inner folder) bool {
	if e.hasMember != nil {
		return e.hasMember(outer, inner)
	}
	return e.listedIn != "" && outer.lists(e.listedIn, inner)
}

// lists reports whether the files that match a pattern name a folder within this one, or all beside it.
func (f folder) lists(pattern string, inner folder) bool {
	relative := f.pathTo(inner)
	names := regexp.QuoteMeta(relative) + "|" + regexp.QuoteMeta(path.Join(path.Dir(relative), "*"))
	mention := regexp.MustCompile(`["'>(]\s*(\./)?(` + strings.ToValidUTF8(names, ".") + `)[\s"'<)/]`)
	return mention.MatchString(strings.ReplaceAll(f.read(pattern), `\`, "/"))
}

// giveWay makes p a part of the project around it, if that one has a gate.
func (p *project) giveWay(all []*project) {
	for _, other := range all {
		if other != p && len(other.recipe.gate) > 0 && strings.HasPrefix(p.prefix(), other.prefix()) {
			p.recipe = recipe{}
			p.gaveWay = true
			if other.dir == p.dir {
				p.whole = other
			}
			return
		}
	}
}

// isUsed reports whether the project's recipe goes into the config. A step's own
// checks may need the set-up of the top folder, even if that has no gate.
func (p *project) isUsed() bool {
	return len(p.recipe.gate) > 0 || p.isTop() && len(p.recipe.setup) > 0
}

// whyUncovered says why the gate does not check the project. It is empty if it does.
func (p *project) whyUncovered() string {
	switch {
	case p.whole != nil:
		return p.whole.whyUncovered()
	case len(p.recipe.gate) > 0:
		return ""
	case p.isAside:
		return "in a folder of examples, fixtures or the like"
	case p.gaveWay:
		return "only the project around it is run"
	case p.kind.gate == nil && p.kind.refine == nil:
		return "init has no commands for " + p.kind.name
	default:
		return "no tests were found"
	}
}
