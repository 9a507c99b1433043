package findings

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file knows the comments that silence a checker. A way that it does not know
// costs a doubt, and never a check: the checker itself must still pass.

// afterCommentSign holds what silences a checker when it starts a comment.
var afterCommentSign = []string{
	`@ts-(?:ignore|nocheck|expect-error)`, `\$Flow(?:FixMe|Ignore|ExpectedError)`, `@noflow`,
	`(?:es|ox|style)lint-disable[\w-]*`, `eslint +[@\w/-]+ *: *\[? *["']?(?:off|0|warn|1)`, `tslint:disable[\w-]*`,
	`biome-ignore[\w-]*`, `deno-lint-ignore[\w-]*`, `prettier-ignore`,
	`(?:(?:ruff|flake8) *: *)?noqa`, `(?:type|pyright|ty|pyrefly|ruff) *: *(?:ignore|disable|file-ignore)`,
	`pyre-(?:ignore|fixme)[\w-]*`, `mypy *: *(?:ignore|disable|allow|no)[\w-]*`, `pyright *: *(?:basic|report\w+)`,
	`(?:pylint|pytype) *: *(?:disable|skip-file)[\w-]*`, `nosec`, `nosemgrep`, `nosonar`,
	`nolint(?:nextline|begin)?`, `lint:(?:file-)?ignore`, `revive:disable[\w-]*`, `go:build +ignore`,
	`cppcheck-suppress`, `shellcheck +disable`, `(?:rubocop|standard|swiftlint) *: *(?:disable|todo)`,
	`phpcs:(?:ignore|disable)\w*`, `@phpstan-ignore[\w-]*`, `@psalm-suppress`, `checkstyle:off`, `ignore_for_file`,
}

// inCode holds the attributes and pragmas that do the same.
var inCode = []string{
	`#!?\[ *(?:cfg_attr\(.*)?(?:allow|expect) *\(`, `@Suppress(?:Warnings|Lint)? *\(`, `@(?:typing\.)?no_type_check\b`,
	`(?:GCC|clang) +(?:diagnostic +ignored|system_header)`, `# *pragma +warning *\(? *disable`,
}

// directive also takes the rules that are named after it, since adding one silences more.
var directive = regexp.MustCompile(`(?i)(?:(?://|/\*|#|<!--|^\s*\*)[/*! \t]*(` + strings.Join(afterCommentSign, "|") +
	`)\b|(` + strings.Join(inCode, "|") + `))([ :=\[]*[@\w/:-]+(?:, *[@\w/:-]+)*)?`)

// Silencer is a comment or an attribute that silences a checker.
type Silencer struct {
	File string
	// Name is what it is called, such as "noqa".
	Name string
	// Rule is one of the words after it, or empty.
	Rule string
	// Line is the line that holds it, without indentation.
	Line string
}

// Silencers returns those of a file, with an entry for each rule that one names. Prose has none.
func Silencers(file, content string) []Silencer {
	if slices.Contains([]string{".md", ".mdx", ".rst", ".txt", ".adoc"}, strings.ToLower(path.Ext(file))) {
		return nil
	}
	var found []Silencer
	for line := range strings.Lines(content) {
		if !strings.ContainsAny(line, "/#*@<(") {
			continue
		}
		for _, m := range directive.FindAllStringSubmatch(line, -1) {
			for rule := range strings.SplitSeq(m[3], ",") {
				found = append(found, Silencer{
					File: file,
					Name: strings.TrimRight(m[1]+m[2], "( "),
					Rule: strings.Trim(rule, " :=["),
					Line: strings.TrimSpace(line),
				})
			}
		}
	}
	return found
}

// Added returns the silencers of now that before lacks. Editing the code beside one adds none,
// and nor does naming the rules of one that named none.
func Added(before, now []Silencer) []Silencer {
	left := map[[2]string]int{}
	for _, s := range before {
		left[[2]string{s.Name, s.Rule}]++
	}
	take := func(name, rule string) bool {
		left[[2]string{name, rule}]--
		return left[[2]string{name, rule}] >= 0
	}
	added := slices.DeleteFunc(slices.Clone(now), func(s Silencer) bool { return take(s.Name, s.Rule) })
	narrowed := map[string]bool{}
	return slices.DeleteFunc(added, func(s Silencer) bool {
		narrowed[s.Line] = narrowed[s.Line] || take(s.Name, "")
		return narrowed[s.Line]
	})
}
