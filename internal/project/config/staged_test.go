package config

import "testing"

func TestGateWarnings(t *testing.T) {
	for command, isBlind := range map[string]bool{
		"git hook run pre-commit":                                   true,
		"make && git hook run --ignore-missing pre-commit":          true,
		"uv run pre-commit run":                                     true,
		"npx lint-staged":                                           true,
		".githooks/pre-commit":                                      true,
		"pre-commit run --all-files":                                false,
		`pnpm lint-staged --diff="$RALPH_BASE"`:                     false,
		"git hook run pre-push":                                     false,
		`git reset --soft "$RALPH_BASE" && git hook run pre-commit`: false,
	} {
		if warnings := GateWarnings([]string{command}); (len(warnings) > 0) != isBlind {
			t.Errorf("%s gives %q", command, warnings)
		}
	}
}
