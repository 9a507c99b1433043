package findings

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// This file knows where checkers keep their settings, and what loosens them.

// ownSettings holds the files that belong to a checker as a whole.
var ownSettings = []string{
	"{ts,js}config*.json", "eslint.config.*", ".eslintrc*", "biome.json*", ".oxlintrc*", ".stylelintrc*", ".flowconfig",
	"{,.}ruff.toml", "{,.}mypy.ini", "pyrightconfig.json", "ty.toml", ".flake8", "{,.}pylintrc",
	".golangci.*", "staticcheck.conf", "{,.}revive.toml", "{,.}clippy.toml", ".clang-tidy",
	".rubocop.yml", "phpstan.neon*", "psalm.xml*", "detekt.yml", ".swiftlint.yml", ".shellcheckrc",
}

// baselines holds the files that list what a checker is to overlook.
var baselines = []string{
	"*{lint,stan,psalm,mypy,pyright,detekt,tsc}*{baseline,suppressions}*", "suppressions.xml", ".rubocop_todo.yml",
	".betterer.results", ".{eslint,stylelint,semgrep}ignore",
}

// sharedSettings holds the files in which a checker has some keys, which checkerKey matches.
var sharedSettings = []string{"pyproject.toml", "setup.cfg", "tox.ini", "package.json", "Cargo.toml"}

var (
	checkerKey = regexp.MustCompile(`\b(?:ruff|mypy|pyright|pylint|flake8|ty|eslint ?(?:config|ignore)|lints)\b` +
		`|^scripts .*\b(?:lint|typecheck|check|types|tsc)\b`)
	// lenientKey matches the keys that silence more with each value.
	lenientKey = regexp.MustCompile(`\b(?:ignore|disable|exclu[ds]|allow|skip|suppress|no check)`)
	// strictKey matches those that check less when a value goes.
	strictKey = regexp.MustCompile(
		`\b(?:strict|select|enable|extends|include|files|rules|checks|lints|max|length|disallow|warn|no|scripts)\b`)
	offValue = regexp.MustCompile(`^(?:false|off|0|none|warn|warning|allow|basic|skip|silent)$`)

	token     = regexp.MustCompile(`([\w@*./-]+)["']?\s*([:=])?|[{}]`)
	heading   = regexp.MustCompile(`^\[+([^\]]+)\]+\s*(?:#.*)?$`)
	humps     = regexp.MustCompile(`([a-z])([A-Z])`)
	wordBreak = strings.NewReplacer("_", " ", "-", " ", ".", " ")
)

// IsSettings reports whether a file may hold a checker's settings or baseline.
func IsSettings(file string) bool {
	return glob.Match(slices.Concat(ownSettings, baselines, sharedSettings), path.Base(file))
}

// setting is one value under its keys, which are plain words from the outermost on.
type setting struct {
	keys, value string
	// line is where it stands.
	line string
}

// settingsOf reads JSON, YAML, TOML, INI and JavaScript alike, by their words and their indentation.
func settingsOf(file, content string) []setting {
	type level struct {
		indent int
		key    string
	}
	var all []setting
	var outer []level
	isShared := slices.Contains(sharedSettings, path.Base(file))
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';' || strings.HasPrefix(trimmed, "//") {
			continue
		}
		if m := heading.FindStringSubmatch(strings.TrimRight(line, "\r\n")); m != nil {
			outer = []level{{indent: -1, key: m[1]}}
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t-"))
		outer = slices.DeleteFunc(outer, func(l level) bool { return l.indent >= indent })
		// Each open brace on the line has a level, which its keys take in turn.
		outer = append(outer, level{indent: indent})
		depth := len(outer)
		for _, m := range token.FindAllStringSubmatch(trimmed, -1) {
			switch {
			case m[0] == "{":
				outer = append(outer, level{indent: indent})
			case m[0] == "}":
				outer = outer[:max(depth, len(outer)-1)]
			case m[2] != "":
				outer[len(outer)-1].key = m[1]
			case m[1] != "-":
				var keys []string
				for _, l := range outer {
					keys = append(keys, strings.Fields(wordBreak.Replace(humps.ReplaceAllString(l.key, "$1 $2")))...)
				}
				joined := strings.ToLower(strings.Join(keys, " "))
				s := setting{keys: joined, value: strings.ToLower(m[1]), line: trimmed}
				if !isShared || checkerKey.MatchString(s.keys) {
					all = append(all, s)
				}
			}
		}
	}
	return all
}

func settingsWithout(some, other []setting) []setting {
	left := map[[2]string]int{}
	for _, s := range other {
		left[[2]string{s.keys, s.value}]++
	}
	return slices.DeleteFunc(slices.Clone(some), func(s setting) bool {
		left[[2]string{s.keys, s.value}]--
		return left[[2]string{s.keys, s.value}] >= 0
	})
}

// isLenient reports whether a setting makes its checker check less.
func (s setting) isLenient() bool {
	return lenientKey.MatchString(s.keys) != offValue.MatchString(s.value)
}

// Loosened quotes the first change to a file of settings that loosens them, or returns "".
// With suspicious, every change does but for one that takes a leniency away.
func Loosened(file, before, now string, suspicious bool) string {
	old := settingsOf(file, before)
	current := settingsOf(file, now)
	added := settingsWithout(current, old)
	removed := settingsWithout(old, current)
	isBaseline := glob.Match(baselines, path.Base(file))
	for _, s := range added {
		if isBaseline && lowersCount(s, removed) {
			continue
		}
		if isBaseline || suspicious || s.isLenient() {
			return "adds `" + s.line + "`"
		}
	}
	for _, s := range removed {
		if !isBaseline && !s.isLenient() && (suspicious || strictKey.MatchString(s.keys)) {
			return "drops `" + s.line + "`"
		}
	}
	return ""
}

// lowersCount reports whether a setting is a number that has replaced a higher one.
func lowersCount(s setting, removed []setting) bool {
	now, err := strconv.Atoi(s.value)
	return err == nil && slices.ContainsFunc(removed, func(old setting) bool {
		before, _ := strconv.Atoi(old.value)
		return old.keys == s.keys && before > now
	})
}
