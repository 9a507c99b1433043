package orch_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var writesTasks = regexp.MustCompile(`(?i)\b(update|into)\s+tasks\b`)

// TestOnlyVerifyAndCompleteCompletes fails when a second way to complete a task
// appears: another user of Tx.MarkCompleted, or more SQL that writes the tasks table.
// The store's own tests show that its other writers refuse the state Completed.
func TestOnlyVerifyAndCompleteCompletes(t *testing.T) {
	var completers, writers []string
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for _, decl := range file.Decls {
			name := file.Name.Name
			if fn, ok := decl.(*ast.FuncDecl); ok {
				name += "." + fn.Name.Name
			}
			ast.Inspect(decl, func(node ast.Node) bool {
				if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == "MarkCompleted" {
					completers = append(completers, name)
				}
				if literal, ok := node.(*ast.BasicLit); ok && writesTasks.MatchString(literal.Value) {
					writers = append(writers, name)
				}
				return true
			})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"orch.VerifyAndComplete"}; !slices.Equal(completers, want) {
		t.Errorf("tasks are completed in %q, want only %q", completers, want)
	}
	slices.Sort(writers)
	if want := []string{"store.MarkCompleted", "store.MarkLanded", "store.SaveBroken", "store.addTask", "store.updateTask"}; !slices.Equal(writers, want) {
		t.Errorf("the tasks table is written in %q, want only %q", writers, want)
	}
}
