package each

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file parses a command to learn how each of its placeholders is quoted.

// The ways to expand itemVariable to exactly its value, by the quotes around the placeholder.
const (
	unquoted       = `"$` + itemVariable + `"`
	inSingleQuotes = `'` + unquoted + `'`
	inDoubleQuotes = `${` + itemVariable + `}`
)

var (
	// marker matches what markerFor returns.
	marker = regexp.MustCompile(`@ralph(\d+)@`)

	shells     = []string{"sh", "bash", "dash", "ksh", "zsh"}
	scriptFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

	escapeForDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
	unescapeDoubleQuotes  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
)

// markerFor returns the text that stands for a placeholder while the command is parsed.
func markerFor(number int) string { return "@ralph" + strconv.Itoa(number) + "@" }

// placeholder says how to write an item at one {} of a command.
type placeholder struct {
	// expansion is the way to refer to itemVariable there.
	expansion string
	// startsWord is set when the item would be the start of a shell word.
	startsWord bool
}

// placeholders holds a command's placeholders by number. One is missing if no
// expansion is safe there, as in arithmetic.
type placeholders map[int]placeholder

// findPlaceholders returns the placeholders of a script that has markers in their place.
func findPlaceholders(script string) placeholders {
	found := placeholders{}
	if file, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err == nil {
		syntax.Walk(file, found.visit)
	}
	return found
}

// visit records the placeholders in a node that is outside any quotes. It
// reports whether the node's children must still be visited.
func (found placeholders) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmCmd:
		// Arithmetic evaluates the value of a variable, so no expansion is safe.
	case *syntax.Word:
		found.add(node.Parts, unquoted, true)
	case *syntax.Redirect:
		if node.Hdoc == nil {
			return true
		}
		// A here-document expands variables only if its delimiter has no quotes or backslash.
		delimiter := node.Word.Lit()
		if delimiter != "" && !strings.Contains(delimiter, `\`) {
			found.add(node.Hdoc.Parts, inDoubleQuotes, false)
		}
	case *syntax.CallExpr:
		for _, assign := range node.Assigns {
			syntax.Walk(assign, found.visit)
		}
		for i, arg := range node.Args {
			if isScript(node.Args[:i]) {
				found.addScript(arg)
			} else {
				found.add(arg.Parts, unquoted, true)
			}
		}
	default:
		return true
	}
	return false
}

// add records the placeholders in the parts of a word, or of a text in double quotes.
func (found placeholders) add(parts []syntax.WordPart, expansion string, startsWord bool) {
	record := func(literal, expansion string) {
		for _, match := range marker.FindAllStringSubmatch(literal, -1) {
			number, _ := strconv.Atoi(match[1]) // they are digits
			found[number] = placeholder{expansion, startsWord && strings.HasPrefix(literal, match[0])}
		}
	}
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			record(part.Value, expansion)
		case *syntax.SglQuoted:
			if !part.Dollar {
				record(part.Value, inSingleQuotes)
			}
		case *syntax.DblQuoted:
			found.add(part.Parts, inDoubleQuotes, startsWord)
		case *syntax.CmdSubst, *syntax.ProcSubst:
			syntax.Walk(part, found.visit)
		case *syntax.ParamExp:
			if part.Exp != nil && part.Exp.Word != nil {
				found.add(part.Exp.Word.Parts, unquoted, false)
			}
		}
		startsWord = false
	}
}

// isScript reports whether the argument after these is itself read as a script, by eval or sh -c.
func isScript(before []*syntax.Word) bool {
	if len(before) == 0 {
		return false
	}
	if before[0].Lit() == "eval" {
		return true
	}
	isShell := func(word *syntax.Word) bool { return slices.Contains(shells, path.Base(word.Lit())) }
	return scriptFlag.MatchString(before[len(before)-1].Lit()) && slices.ContainsFunc(before, isShell)
}

// addScript records the placeholders of a script that is one quoted text, as in
// sh -c 'cat {}'. It is the inner shell that must expand the variable.
func (found placeholders) addScript(word *syntax.Word) {
	if len(word.Parts) != 1 {
		return
	}
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		if !part.Dollar {
			maps.Copy(found, findPlaceholders(part.Value))
		}
	case *syntax.DblQuoted:
		script := unescapeDoubleQuotes.Replace((&syntax.Word{Parts: part.Parts}).Lit())
		for number, p := range findPlaceholders(script) {
			found[number] = placeholder{escapeForDoubleQuotes.Replace(p.expansion), p.startsWord}
		}
	}
}
