package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/internal/ui/cli"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	if stored, err := os.ReadFile("../../../docs/commands.md"); err != nil || string(stored) != reference() {
		t.Errorf("run `go run ./internal/dev/manual reference >docs/commands.md` (%v)", err)
	}
}

// TestTheDocsHold runs each example through its real parser, and follows each link.
func TestTheDocsHold(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	seen := map[string]int{}
	for _, page := range append(pages, "../../../README.md", "../../../CHANGELOG.md") {
		source, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			var err error
			switch node := node.(type) {
			case *ast.FencedCodeBlock:
				seen[string(node.Language(source))]++
				err = example(string(node.Language(source)), node.Lines().Value(source))
			case *ast.Link:
				err = link(page, string(node.Destination))
			case *ast.Image:
				err = link(page, string(node.Destination))
			}
			if err != nil && entering {
				t.Errorf("%s: %v", page, err)
			}
			return ast.WalkContinue, nil
		})
	}
	if min(seen["markdown"], seen["toml"], seen["sh"]) == 0 {
		t.Errorf("a kind of example was not found: %v", seen)
	}
}

func TestTheHelpsExamplesParse(t *testing.T) {
	for _, cmd := range cli.Root().Commands()[0].Commands() {
		if err := example("sh", []byte(cmd.Example)); err != nil || cmd.Example == "" {
			t.Errorf("the example of %s: %v", cmd.Name(), err)
		}
	}
}

func example(language string, source []byte) (err error) {
	switch language {
	case "markdown":
		_, err = plan.Parse("example", source, plan.Options{})
	case "toml":
		err = config.Parse("example", source, new(squad.DefaultConfig()))
	case "sh":
		var script *syntax.File
		if script, err = syntax.NewParser().Parse(strings.NewReader(string(source)), "example"); err != nil {
			return err
		}
		syntax.Walk(script, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok && err == nil {
				err = commandLine(call.Args)
			}
			return true
		})
	}
	return err
}

// commandLine checks the command, the flags and the number of arguments of a call of ralph.
func commandLine(words []*syntax.Word) error {
	var args []string
	for _, word := range words {
		if arg := word.Lit(); arg != "" {
			args = append(args, arg)
		} else {
			args = append(args, "quoted")
		}
	}
	_, line, found := strings.Cut(strings.Join(args, " "), "ralph squad ")
	if !found {
		return nil
	}
	cmd, rest, err := cli.Root().Find(strings.Fields("squad " + line))
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		return err
	} else if cmd.Name() == "squad" {
		return cmd.RunE(cmd, rest) // it names the unknown command
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

var notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)

func link(page, target string) error {
	if strings.Contains(target, "://") {
		return nil
	}
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = filepath.Join(filepath.Dir(page), file)
	}
	content, err := os.ReadFile(page)
	if err != nil || anchor == "" {
		return err
	}
	for line := range strings.Lines(string(content)) {
		if line[0] == '#' && strings.Join(strings.Fields(notInAnchor.ReplaceAllString(strings.ToLower(line), "")), "-") == anchor {
			return nil
		}
	}
	return &os.PathError{Op: "find the heading of", Path: target, Err: os.ErrNotExist}
}
