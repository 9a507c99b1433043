package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/plan"
)

// addPlanFlags adds the flags that say how to read a plan.
func addPlanFlags(cmd *cobra.Command) *plan.Options {
	var opts plan.Options
	f := cmd.Flags()
	f.StringVar((*string)(&opts.Format), "format", "", "read the plan as `FORMAT` (default: detect it)")
	f.StringVar((*string)(&opts.Order), "order", "", "override the plan's `ORDER`: parallel or serial")
	f.StringVar((*string)(&opts.Unit), "unit", "", "make a step of each `UNIT`: item or heading")
	f.StringVar(&opts.Tag, "tag", "", "read the `TAG` of a Task Master file (default: its current tag)")
	completeWords(cmd, "order", "parallel", "serial")
	completeWords(cmd, "unit", "item", "heading")
	return &opts
}

// stdinSource is the source of every plan that does not come from a regular file.
const stdinSource = "stdin"

// readPlan reads a plan from a file, or from stdin if path is "-". It also
// returns the plan's source, by which a later run finds the earlier ones.
func (a *app) readPlan(ctx context.Context, path string, opts plan.Options) (p *plan.Plan, source string, err error) {
	if path == "-" {
		p, err = parsePlan(ctx, "stdin", a.stdin, opts)
		return p, stdinSource, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		const advice = "check the path, or make a first plan with `ralph squad init`"
		return nil, "", fmt.Errorf("there is no plan file %s: %s", path, advice)
	}
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	source, err = sourceOf(file)
	if err != nil {
		return nil, "", err
	}
	if opts.Tag == "" {
		opts.CurrentTag, err = currentTag(source)
		if err != nil {
			return nil, "", err
		}
	}
	p, err = parsePlan(ctx, path, file, opts)
	return p, source, err
}

// guessError says why a plan whose reading is a guess does not run, and how to settle it.
func guessError(path string, p *plan.Plan) error {
	return fmt.Errorf("nothing was run, since this reading of %s is a guess:\n  %s\n%s",
		path, strings.Join(p.Guesses(), "\n  "), acceptGuess(p))
}

func acceptGuess(p *plan.Plan) string {
	return fmt.Sprintf("To run the steps as they are shown, pass --format %s. "+
		"To have an agent rewrite the plan, use `ralph squad draft --from FILE`.", p.Format)
}

// warnOfPlan prints a plan's warnings before its run starts, so that they are seen even if the run is refused.
func (a *app) warnOfPlan(warnings []string) {
	a.planWarnings = warnings
	for _, warning := range warnings {
		a.warn(warning)
	}
}

// currentTag returns the tag that Task Master is working on, for a file in
// .taskmaster/tasks. For any other file, it returns "".
func currentTag(planFile string) (string, error) {
	folder := filepath.Dir(filepath.Dir(planFile))
	if filepath.Base(folder) != ".taskmaster" || filepath.Ext(planFile) != ".json" {
		return "", nil
	}
	path := filepath.Join(folder, "state.json")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var state struct {
		CurrentTag string `json:"currentTag"`
	}
	decoded, err := text.Decode(path, content)
	if err != nil {
		return "", fmt.Errorf("%w, or pass --tag", err)
	}
	if err := json.Unmarshal([]byte(decoded), &state); err != nil {
		return "", fmt.Errorf("%s does not say which tag is current: %w; mend it, or pass --tag", path, err)
	}
	return state.CurrentTag, nil
}

func sourceOf(file *os.File) (string, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder: name the plan file in it", file.Name())
	case info.Mode().IsRegular():
		return realPath(file.Name())
	}
	return stdinSource, nil
}

func parsePlan(ctx context.Context, name string, input io.Reader, opts plan.Options) (*plan.Plan, error) {
	content, err := readAtMost(ctx, input, plan.MaxSize+1)
	if err != nil {
		return nil, err
	}
	return plan.Parse(name, content, opts)
}

func readAtMost(ctx context.Context, input io.Reader, limit int64) ([]byte, error) {
	type result struct {
		content []byte
		err     error
	}
	// A read from a terminal cannot be canceled. It runs in a goroutine, so that
	// Ctrl-C need not wait for it.
	done := make(chan result, 1)
	go func() {
		content, err := io.ReadAll(io.LimitReader(input, limit))
		done <- result{content: content, err: err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case read := <-done:
		return read.content, read.err
	}
}
