package shell

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file learns how each placeholder of a command is quoted.

// ItemVariable holds a name that cannot be written into a command as it is.
// The shell never reads a variable's value as code.
const ItemVariable = "RALPH_ITEM"

// The ways to expand ItemVariable to exactly its value, by the quotes around the placeholder.
const (
	unquoted       = `"$` + ItemVariable + `"`
	inSingleQuotes = `'` + unquoted + `'`
	inDoubleQuotes = `${` + ItemVariable + `}`
)

var (
	// marker matches what Marker returns.
	marker = regexp.MustCompile(`@ralph(\d+)@`)

	escapeForDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
	unescapeDoubleQuotes  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
)

// Marker returns the text that stands for a placeholder while the command is parsed.
func Marker(number int) string { return "@ralph" + strconv.Itoa(number) + "@" }

// Placeholder says how to write an item at one {} of a command.
type Placeholder struct {
	// Expansion is the way to refer to ItemVariable there.
	Expansion string
	// StartsWord is set when the item would be the start of a shell word.
	StartsWord bool
}

// Placeholders holds a command's placeholders by number. One is missing if no
// Expansion is safe there, as in arithmetic.
type Placeholders map[int]Placeholder

// FindPlaceholders returns the placeholders of a script that has markers in their place.
func FindPlaceholders(script string) Placeholders {
	found := Placeholders{}
	syntax.Walk(parse(script), found.visit)
	return found
}

// visit records the placeholders in a node that is outside any quotes. It
// reports whether the node's children must still be visited.
func (found Placeholders) visit(node syntax.Node) bool {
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
			if isScript(callOf(node.Args[:i])) {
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
func (found Placeholders) add(parts []syntax.WordPart, expansion string, startsWord bool) {
	record := func(literal, expansion string) {
		for _, match := range marker.FindAllStringSubmatch(literal, -1) {
			number, _ := strconv.Atoi(match[1]) // they are digits
			found[number] = Placeholder{expansion, startsWord && strings.HasPrefix(literal, match[0])}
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
func isScript(before Call) bool {
	if len(before) == 0 {
		return false
	}
	isShell := func(word string) bool { return Call{word}.IsShell() }
	return before[0] == "eval" || scriptFlag.MatchString(before[len(before)-1]) && slices.ContainsFunc(before, isShell)
}

// addScript records the placeholders of a script that is one quoted text, as in
// sh -c 'cat {}'. It is the inner shell that must expand the variable.
func (found Placeholders) addScript(word *syntax.Word) {
	if len(word.Parts) != 1 {
		return
	}
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		if !part.Dollar {
			maps.Copy(found, FindPlaceholders(part.Value))
		}
	case *syntax.DblQuoted:
		script := unescapeDoubleQuotes.Replace((&syntax.Word{Parts: part.Parts}).Lit())
		for number, p := range FindPlaceholders(script) {
			found[number] = Placeholder{escapeForDoubleQuotes.Replace(p.Expansion), p.StartsWord}
		}
	}
}
