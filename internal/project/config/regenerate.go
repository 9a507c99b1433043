package config

import (
	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/squad"
)

// regenerate reads the [[regenerate]] tables, which replace those of an earlier file.
func regenerate(dst *[]squad.Regenerate) setter {
	const shape = "must be a list of tables; start each with a line [[regenerate]], in double brackets"
	return func(v value) error {
		tables, ok := v.data.([]any)
		if !ok {
			return v.errorf(shape)
		}
		var rules []squad.Regenerate
		for i, data := range tables {
			if _, ok := data.(map[string]any); !ok {
				return v.errorf(shape)
			}
			var rule squad.Regenerate
			entry := value{doc: v.doc.entry(v.key(), i), path: v.path, data: data}
			err := table(keys{
				"paths":     list(&rule.Paths, glob.Check),
				"manifests": list(&rule.Manifests, glob.Check),
				"run":       str(&rule.Run),
			})(entry)
			if err != nil {
				return err
			}
			if len(rule.Paths) == 0 || notBlank(rule.Run) != nil {
				return entry.errorf(`needs the files and their command, ` +
					`such as paths = ["go.sum"] and run = "go mod tidy"`)
			}
			rules = append(rules, rule)
		}
		*dst = rules
		return nil
	}
}
