// Package starter finds a repository's projects, and writes its first config and first plan.
package starter

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// In plan, a ~ stands for a backtick.
const plan = `# A first plan

<!--
Bullets run in parallel, numbered items in turn, and each heading waits for the one before.
A step lands only if its checks and the gate pass:
  ~accept: COMMAND~    must exit 0
  ~accept-file: PATH~  must exist
  ~paths: GLOB~        is all that the step may change
  ~run: COMMAND~       does the work, with no agent
Put your own steps in place of these.
-->

Write for a programmer who is new to this repository. Be brief, and say only what the code shows.

## Describe
- Write a tour of the repository's layout. ~accept-file: docs/tour.md~ ~paths: docs/tour.md~
- Write down how to build and test. ~accept: grep -qi test docs/building.md~ ~paths: docs/building.md~
`

// Starter is what a repository needs in order to begin.
type Starter struct {
	// Projects names those that the gate checks, as in "Go in backend".
	Projects []string
	// Folders holds the folder of each project that has set-up or a gate.
	Folders []string
	// Uncovered has a line for each reason why the gate leaves manifests out.
	Uncovered []Uncovered

	// These are the config's keys.
	Gate        []string
	Setup       []string
	SetupInputs []string
	Cache       []string
	locks       []lockFile
}

// Uncovered names manifests whose projects the gate does not check, or not wholly.
type Uncovered struct {
	Manifests []string
	Why       string
}

// Describe names at most so many of the manifests, and gives the reason.
func (u Uncovered) Describe(most int) string {
	return text.Line(text.List(u.Manifests, most), 1<<20) + " (" + u.Why + ")"
}

// For finds the projects of a repository, at any depth.
func For(files Files) Starter {
	var s Starter
	readsSources := false
	for _, p := range findProjects(files) {
		if why := p.whyUncovered(); why != "" {
			s.addUncovered(p.manifest, why)
		}
		if p.recipe.gap != "" {
			s.addUncovered(p.manifest, p.recipe.gap)
		}
		if p.isUsed() {
			s.add(p)
			readsSources = readsSources || p.recipe.readsSources
		}
	}
	if readsSources {
		s.SetupInputs = nil
	}
	return s
}

func (s *Starter) add(p *project) {
	r := p.recipe.fromTop(p.folder)
	switch {
	case len(r.gate) == 0:
	case p.isTop():
		s.Projects = append(s.Projects, p.kind.name)
	default:
		s.Projects = append(s.Projects, p.kind.name+" in "+text.Line(p.dir, 200))
	}
	s.Folders = append(s.Folders, p.dir)
	s.Gate = text.Distinct(append(s.Gate, r.gate...))
	s.Setup = text.Distinct(append(s.Setup, r.setup...))
	s.SetupInputs = text.Distinct(append(s.SetupInputs, r.inputs...))
	s.Cache = text.Distinct(append(s.Cache, r.cache...))
	if len(r.lock.paths) > 0 {
		s.locks = append(s.locks, r.lock)
	}
}

func (s *Starter) addUncovered(manifest, why string) {
	i := slices.IndexFunc(s.Uncovered, func(u Uncovered) bool { return u.Why == why })
	if i < 0 {
		i = len(s.Uncovered)
		s.Uncovered = append(s.Uncovered, Uncovered{Why: why})
	}
	s.Uncovered[i].Manifests = append(s.Uncovered[i].Manifests, manifest)
}

// Plan returns a first plan, which suits any repository.
func Plan() string { return strings.ReplaceAll(plan, "~", "`") }
