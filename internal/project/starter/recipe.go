package starter

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
)

// recipe is what one project needs in the config.
type recipe struct {
	setup  []string
	gate   []string
	inputs []string
	cache  []string
	// readsSources says that set-up copies or builds the project's own code, so that any file is an input.
	readsSources bool
	// lock has no paths if the project commits no lock file that we know.
	lock lockFile
	// gap says which of the project's tests the gate is known to leave out.
	gap string
	// isLastResort marks a gate that is used only if no project in its folder, or above, has one.
	isLastResort bool
}

// recipeFor returns the recipe of the project in a folder, as seen from that folder.
func (e *ecosystem) recipeFor(f folder) recipe {
	r := recipe{
		setup:  f.choose(e.setup),
		gate:   f.choose(e.gate),
		inputs: slices.Clone(e.inputs),
		cache:  slices.Clone(e.cache),
	}
	if slices.ContainsFunc(e.lock.paths, f.has) {
		r.lock = e.lock
	}
	if e.refine != nil {
		e.refine(f, &r)
	}
	return r
}

func (f folder) choose(choices []choice) []string {
	var commands []string
	for _, options := range choices {
		if i := slices.IndexFunc(options, f.suits); i >= 0 {
			commands = append(commands, f.commandsOf(options[i])...)
		}
	}
	return commands
}

func (f folder) suits(o option) bool {
	return o.file == "" || f.has(o.file) && (o.text == "" || f.holds(o.file, o.text))
}

func (f folder) commandsOf(o option) []string {
	switch {
	case o.run == "":
		return nil
	case strings.HasPrefix(o.run, "./") && !f.files.IsExecutable(path.Join(f.dir, o.file)):
		return []string{"sh " + strings.TrimPrefix(o.run, "./")}
	case !strings.Contains(o.run, "{}"):
		return []string{o.run}
	}
	var commands []string
	for _, file := range f.find(o.file) {
		commands = append(commands, strings.ReplaceAll(o.run, "{}", argument(file)))
	}
	return commands
}

// argument quotes a relative path so that no program takes it for an option.
func argument(relative string) string {
	if strings.HasPrefix(relative, "-") {
		relative = "./" + relative
	}
	return text.Quote(relative)
}

// fromTop returns the recipe of a folder as seen from the top of the repository.
func (r recipe) fromTop(f folder) recipe {
	if f.isTop() {
		return r
	}
	enter := func(command string) string {
		if strings.Contains(command, " || ") {
			command = "{ " + command + "; }"
		}
		return "cd " + argument(f.dir) + " && " + command
	}
	within := func(pattern string) string { return glob.Escape(f.dir) + "/" + pattern }
	r.setup = each(r.setup, enter)
	r.gate = each(r.gate, enter)
	r.inputs = each(r.inputs, within)
	r.cache = each(r.cache, within)
	r.lock.paths = each(r.lock.paths, within)
	r.lock.manifests = each(r.lock.manifests, within)
	r.lock.run = enter(r.lock.run)
	return r
}

func each(values []string, change func(string) string) []string {
	var changed []string
	for _, value := range values {
		changed = append(changed, change(value))
	}
	return changed
}
