package each

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// variable carries a name that cannot be written into a command as it is. The
// shell never reads a variable's value as code.
const variable = "RALPH_ITEM"

// The references to the variable, by where they stand.
const (
	bare           = `"$` + variable + `"`
	inSingleQuotes = `'` + bare + `'`
	inDoubleQuotes = `${` + variable + `}`
)

var (
	// plain matches the names that mean the same wherever they stand.
	plain = regexp.MustCompile(`^[\pL\pM\pN_./-]+$`)
	// openVariable matches a text whose last $name would swallow what follows.
	openVariable = regexp.MustCompile(`\$\w*$`)
	// marker stands for a place while the command is parsed.
	marker = regexp.MustCompile(`@ralph(\d+)@`)

	shells     = []string{"sh", "bash", "dash", "ksh", "zsh"}
	scriptFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

	intoDoubleQuotes  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
	outOfDoubleQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
)

// command is a shell command with places for an item.
type command struct {
	template
	source string
	places places
}

// places holds a command's places by number, but none where a name cannot be
// kept text.
type places map[int]place

type place struct {
	// reference expands to exactly the variable's value there.
	reference  string
	startsWord bool
}

func newCommand(source string) command {
	t := cut(source)
	return command{template: t, source: source, places: findPlaces(t.fillWith(func(i int) string { return fmt.Sprintf("@ralph%d@", i) }))}
}

// forItem returns the command with the item in its places.
func (c command) forItem(it item) (string, error) {
	carried, lost := false, false
	filled := c.fillWith(func(i int) string {
		p, known := c.places[i]
		word := it.word
		if !plain.MatchString(word) || openVariable.MatchString(c.template[i]) || redirects(word, c.template[i+1]) {
			word, carried, lost = p.reference, true, lost || !known
		}
		if p.startsWord && it.tracked && it.word[0] == '-' {
			word = "./" + word // or it would be an option
		}
		return word
	})
	switch {
	case lost:
		return "", fmt.Errorf("the shell would not take the name %q as text in `%s`: check the command's quotes, "+
			"and keep {} out of arithmetic, $'…', quoted here-documents and scripts that are put together for eval or sh -c", it.word, text.Line(c.source, 200))
	case carried:
		return "export " + variable + "=" + quote(it.word) + "; " + filled, nil
	}
	return filled, nil
}

// redirects reports whether a name would be read as the 2 of 2>file.
func redirects(word, following string) bool {
	return strings.Trim(word, "0123456789") == "" && strings.IndexAny(following, "<>") == 0
}

// quote is text.Quote in valid UTF-8, which is all that a stored plan can hold.
func quote(s string) string {
	if utf8.ValidString(s) {
		return text.Quote(s)
	}
	var octal strings.Builder
	body := strings.TrimRight(s, "\n") // $(…) would drop these
	for _, b := range []byte(body) {
		fmt.Fprintf(&octal, `\%03o`, b)
	}
	return `"$(printf '` + octal.String() + `')` + s[len(body):] + `"`
}

// findPlaces works out how the shell will read each marker in a script.
func findPlaces(script string) places {
	found := places{}
	if file, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err == nil {
		syntax.Walk(file, found.visit)
	}
	return found
}

// visit takes in a node that is outside any quotes, and reports whether its
// children are yet to be visited.
func (found places) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmCmd:
	case *syntax.Word:
		found.add(node.Parts, bare, true)
	case *syntax.Redirect:
		if node.Hdoc == nil {
			return true
		}
		if end := node.Word.Lit(); end != "" && !strings.Contains(end, `\`) {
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
				found.add(arg.Parts, bare, true)
			}
		}
	default:
		return true
	}
	return false
}

// add takes in the parts of a word, or of a text in double quotes.
func (found places) add(parts []syntax.WordPart, reference string, startsWord bool) {
	note := func(literal, reference string) {
		for _, match := range marker.FindAllStringSubmatch(literal, -1) {
			number, _ := strconv.Atoi(match[1]) // they are digits
			found[number] = place{reference, startsWord && strings.HasPrefix(literal, match[0])}
		}
	}
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			note(part.Value, reference)
		case *syntax.SglQuoted:
			if !part.Dollar {
				note(part.Value, inSingleQuotes)
			}
		case *syntax.DblQuoted:
			found.add(part.Parts, inDoubleQuotes, startsWord)
		case *syntax.CmdSubst, *syntax.ProcSubst:
			syntax.Walk(part, found.visit)
		case *syntax.ParamExp:
			if part.Exp != nil && part.Exp.Word != nil {
				found.add(part.Exp.Word.Parts, bare, false)
			}
		}
		startsWord = false
	}
}

// isScript reports whether the word after these is read by a shell again.
func isScript(before []*syntax.Word) bool {
	return len(before) > 0 && (before[0].Lit() == "eval" || scriptFlag.MatchString(before[len(before)-1].Lit()) &&
		slices.ContainsFunc(before, func(w *syntax.Word) bool { return slices.Contains(shells, path.Base(w.Lit())) }))
}

// addScript adds the places of a script that is one quoted text, as in
// sh -c 'cat {}'. It is the inner shell that must expand the variable.
func (found places) addScript(word *syntax.Word) {
	if len(word.Parts) != 1 {
		return
	}
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		if !part.Dollar {
			maps.Copy(found, findPlaces(part.Value))
		}
	case *syntax.DblQuoted:
		for number, p := range findPlaces(outOfDoubleQuotes.Replace((&syntax.Word{Parts: part.Parts}).Lit())) {
			found[number] = place{intoDoubleQuotes.Replace(p.reference), p.startsWord}
		}
	}
}
