package progress

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhatAModelSaysIsVetted(t *testing.T) {
	for said, kept := range map[string]bool{
		"Looking at how the handlers log their errors.": true,
		"Reading the file that sets up logging.":        true,
		"Thinking about a webhook.":                     true,
		"":                                              false,
		"fails":                                         false,
		"The task is finished.":                         false,
		"All done!":                                     false,
		"I have fixed the logger.":                      false,
		"Calling read_file on the handlers.":            false,
		"Using Read File to look around.":               false,
		"Asking mcp docs search for examples.":          false,
	} {
		n := &Narrator{Calls: &Calls{}, Model: func(context.Context, string) (string, error) {
			if said == "fails" {
				return "Half a sentence", errors.New("overloaded")
			}
			return said, nil
		}}
		for _, tool := range []string{"read_file", "mcp__docs__search", "web"} {
			n.Saw(tool)
		}
		if got := n.Write(t.Context(), time.Now(), ""); (got == said) != kept || !kept && got != Generic {
			t.Errorf("%q became %q", said, got)
		}
	}
	if got := new(Narrator).Write(t.Context(), time.Now(), ""); got != Generic {
		t.Errorf("without a model: %q", got)
	}
}

func TestAModelSeesLittle(t *testing.T) {
	var prompt string
	n := &Narrator{Task: strings.Repeat("task ", 9000), Calls: &Calls{}, Model: func(_ context.Context, p string) (string, error) {
		prompt = p
		return "Working.", nil
	}}
	for i := range 20 {
		n.Saw(fmt.Sprint("Tool", i))
	}
	n.Saw("Bash(cat /etc/secret)")
	n.Saw(strings.Repeat("x", 500))
	n.Write(t.Context(), time.Now(), "Earlier news.")
	tools := "<recent_tools>tool14, tool15, tool16, tool17, tool18, tool19, bash, " + strings.Repeat("x", 80) + "</recent_tools>"
	if !strings.Contains(prompt, tools) || !strings.Contains(prompt, "Earlier news.") || len(prompt) > 3000 {
		t.Errorf("the prompt:\n%s", prompt)
	}
}

func TestASlowModelDelaysNothingAndIsCalledOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, began := 0, time.Now()
		n := &Narrator{Calls: &Calls{}, Model: func(ctx context.Context, _ string) (string, error) {
			calls++
			<-ctx.Done()
			return "", ctx.Err()
		}}
		out := newFlaky()
		r := Start(out, Cadence{began, 10 * time.Second}, n.Write)
		time.Sleep(35 * time.Second)
		_ = r.Fence()
		n.Calls.Close(time.Second)
		if got := fmt.Sprint(calls, out.tries, out.history[0].Text, time.Since(began)); got != fmt.Sprint(1, []string{"update@20s", "update@30s"}, Generic, 36*time.Second) {
			t.Error(got)
		}
	})
}
