package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtins holds the commands that a shell carries out itself, or may.
var builtins = strings.Fields(`: [ break cd continue echo exec exit false getopts hash kill printf pwd read return set
	shift test times trap true ulimit umask unalias unset wait`)

// partsOf returns what ";" and "&&" join.
func partsOf(statements ...*syntax.Stmt) []*syntax.Stmt {
	var parts []*syntax.Stmt
	for _, statement := range statements {
		pair, isPair := statement.Cmd.(*syntax.BinaryCmd)
		if isPair && pair.Op == syntax.AndStmt && !statement.Negated {
			parts = append(parts, partsOf(pair.X, pair.Y)...)
		} else {
			parts = append(parts, statement)
		}
	}
	return parts
}

// WithoutParts returns a command with `true` in place of each part that is to be
// left out. The parts are what ";" and "&&" join. It returns "" if none is left.
func WithoutParts(command string, leaveOut func(part []Call) bool) string {
	parts := partsOf(parse(command).Stmts...)
	if len(parts) == 0 || strings.Contains(command, "<<") {
		return command // a here-document lies outside its part
	}
	anyLeft := false
	for _, part := range slices.Backward(parts) {
		calls := callsIn(part)
		if len(calls) == 0 || !leaveOut(calls) {
			anyLeft = true
			continue
		}
		end := part.End()
		if part.Semicolon.IsValid() {
			end = part.Semicolon
		}
		command = command[:part.Pos().Offset()] + "true" + command[end.Offset():]
	}
	if !anyLeft {
		return ""
	}
	return command
}

// Needed returns the programs that a command is sure to start, as it writes them. It leaves out
// the shell's own commands, those that run on a condition, and all after a change of PATH.
func Needed(command string) []string {
	programs, _ := needed(parse(command).Stmts...)
	return programs
}

func needed(statements ...*syntax.Stmt) (programs []string, isSure bool) {
	for _, part := range partsOf(statements...) {
		var inner []string
		isSure = true
		switch command := part.Cmd.(type) {
		case *syntax.CallExpr:
			inner, isSure = neededByCall(command)
		case *syntax.DeclClause:
			isSure = !slices.ContainsFunc(command.Args, setsPath)
		case *syntax.Subshell:
			inner, _ = needed(command.Stmts...)
		case *syntax.Block:
			inner, isSure = needed(command.Stmts...)
		case *syntax.BinaryCmd:
			if isSure = command.Op != syntax.OrStmt; isSure {
				inner, _ = needed(command.X, command.Y)
			}
		default:
			isSure = false // it may define a function, or leave the shell
		}
		programs = append(programs, inner...)
		if !isSure {
			return programs, false
		}
	}
	return programs, true
}

func neededByCall(expr *syntax.CallExpr) (programs []string, isSure bool) {
	c := callOf(expr.Args)
	switch {
	case slices.ContainsFunc(expr.Assigns, setsPath):
		return nil, false
	case len(c) == 0:
		return nil, true
	case slices.Contains([]string{".", "source", "eval", "alias", "command", "type", "which"}, c[0]):
		return nil, false
	case slices.Contains(builtins, c[0]) || strings.ContainsAny(c[0], `$\~*?`):
		return nil, true
	}
	return c[:1], true
}

func setsPath(assign *syntax.Assign) bool { return assign.Name != nil && assign.Name.Value == "PATH" }
