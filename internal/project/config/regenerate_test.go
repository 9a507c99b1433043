package config

import (
	"strings"
	"testing"
)

func TestRegenerate(t *testing.T) {
	const first = "[[regenerate]]\npaths = \"a\"\nrun = \"gen\"\n"
	for _, source := range []string{
		first + "[[regenerate]]\npaths = [\"b\"]\nmanifests = [\"go.mod\"]\nrun = \"tidy\"\n",
		`regenerate = [{paths = ["a"], run = "gen"}, {paths = ["b"], manifests = ["go.mod"], run = "tidy"}]`,
	} {
		cfg, err := parse(source)
		if err != nil || len(cfg.Regenerate) != 2 || cfg.Regenerate[1].Manifests[0] != "go.mod" || cfg.Regenerate[0].Run != "gen" {
			t.Errorf("%s: got %v, %v", source, cfg.Regenerate, err)
		}
	}
	for source, want := range map[string]string{
		"[regenerate]\nrun = \"gen\"":                                       `:1: "regenerate" must be a list of tables`,
		`regenerate = ["gen"]`:                                              `:1: "regenerate" must be a list of tables`,
		first + "[[regenerate]]\nrun = \"gen\"":                             `:4: "regenerate" needs the files and their command`,
		first + "[[regenerate]]\npaths = \"/a\"\nrun = \"x\"":               `:5: "regenerate.paths" has a bad entry`,
		first + "jobs = 2":                                                  `:4: "regenerate.jobs" is an unknown key: jobs is a top-level key`,
		"regenerate = [\n{paths = \"a\", run = \"x\"},\n{path = \"a\"},\n]": `:3: "regenerate.path" is an unknown key; did you mean "paths"?`,
	} {
		_, err := parse(source)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}
