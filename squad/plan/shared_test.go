package plan

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealPlans(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "plans")
	table, err := os.ReadFile(filepath.Join(dir, "EXPECT.tsv"))
	if err != nil {
		t.Skipf("no real plans beside the checkout: %v", err)
	}
	renamed := map[string]Format{"ralphy-md": FormatRalphy, "ralph-prd": FormatPRDJSON, "radioactive-ralph": FormatRalph}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cols := strings.Split(row, "\t")
		t.Run(cols[0], func(t *testing.T) {
			src, err := os.ReadFile(filepath.Join(dir, cols[0]))
			if err != nil {
				t.Fatal(err)
			}
			format, ok := renamed[path.Dir(cols[0])]
			if !ok {
				format = Format(path.Dir(cols[0]))
			}
			for _, name := range []string{cols[0], cols[6], "-"} {
				p, err := Parse(name, src, Options{})
				if err != nil {
					t.Fatal(err)
				}
				if guesses := p.Guesses(); len(guesses) > 0 {
					t.Errorf("as %s: %q", name, guesses)
				}
				done := 0
				for _, s := range p.Steps {
					if s.Done {
						done++
					}
					if format != FormatRalph && (len(s.Accept) > 0 || s.Run != "") {
						t.Errorf("step %s has commands: %q %q", s.ID, s.Accept, s.Run)
					}
				}
				got := fmt.Sprint(p.Format, " ", len(p.Steps), done, " ", p.Steps[0].ID, " ", p.Steps[len(p.Steps)-1].ID)
				if want := string(format) + " " + strings.Join(cols[1:5], " "); got != want {
					t.Errorf("as %s: got %s, want %s", name, got, want)
				}
				if !readsAs(p.write(false), p.Steps) {
					t.Error("the readable form does not read back")
				}
			}
		})
	}
}
