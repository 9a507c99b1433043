package plan

import (
	"strings"
	"testing"
)

// setsKey reports whether the last step has taken the key from its text.
func setsKey(p *Plan) bool {
	s := p.Steps[len(p.Steps)-1]
	return s.Run != "" || len(s.Paths) > 0 || len(s.After) > 0
}

var quotableKeys = []string{"´run: touch X´", "´run: \"$CC\" x.c´", "´paths: docs/**´", "´after: first´"}

const firstStep = "- First. ´id: first´\n"

func TestAQuotedKeyIsTextWithAWarning(t *testing.T) {
	t.Parallel()
	for _, sentence := range []string{
		"Add a step with KEY to the workflow.",
		"Add a step with KEY to the workflow. ´accept: true´",
		"[ ] Add a step with KEY to the workflow. ´accept: true´",
		"Put KEY in the workflow.",
		"Put **KEY** in the workflow.",
		"Put KEY (a new line) in the workflow.",
		"Add a step with KEY",
		"Add a step with KEY.",
		"Add KEY.",
		"Add a step with KEY ´accept: true´",
		"Add a line, e.g. KEY",
		"Add a line (like KEY).",
		"Add a step with ´id: string´ and KEY",
		"Put KEY and ´id: string´ in the workflow.",
		"Mend the workflow. KEY is its last line.",
		"KEY is missing from the workflow.",
		"Put KEY\n  in the workflow.",
		"Add a step with\n  KEY to the workflow.",
		"Add a step with\n  KEY\n  to the workflow.",
		"Mend the workflow.\n  - Put KEY in it.",
		"Mend the workflow.\n\n  It lacks KEY at its end.",
	} {
		for _, key := range quotableKeys {
			src := firstStep + "- " + strings.Replace(sentence, "KEY", key, 1)
			p := mustParse(t, "plan.md", src, Options{})
			s := p.Steps[len(p.Steps)-1]
			if setsKey(p) || !strings.Contains(s.Title+s.Body, md(key)) {
				t.Errorf("%q is not kept as text: %#v", src, s)
			}
			if !strings.Contains(strings.Join(p.Warnings(), "\n"), md(key)+" is read as quoted code") {
				t.Errorf("%q has the warnings %q", src, p.Warnings())
			}
		}
	}
}

func TestAKeyOutsideASentenceCounts(t *testing.T) {
	t.Parallel()
	for _, sentence := range []string{
		"KEY",
		"Do it. KEY",
		"Do it KEY",
		"Do it. KEY.",
		"Do it: KEY",
		"Add KEY",
		"Rename the field KEY",
		"Do it KEY (it is quick)",
		"Do it KEY [approval]",
		"Do it KEY <!-- for now -->",
		"Do it KEY and ´accept: true´",
		"Do it. ´accept: true´, KEY",
		"Do it. ´accept: true´ KEY Then rest.",
		"Replace it with ´id: string´ KEY",
		"KEY Do it.",
		"´id: x´ KEY Do it.",
		"Do it\n  KEY\n  and take care.",
		"Do it. KEY\n  and take care.",
		"Do it KEY\n  Take care.",
		"Do it\n  - KEY",
	} {
		for _, key := range quotableKeys {
			src := firstStep + "- " + strings.Replace(sentence, "KEY", key, 1)
			p := mustParse(t, "plan.md", src, Options{})
			if !setsKey(p) || len(p.Warnings()) > 0 {
				t.Errorf("%q gives %#v and the warnings %q", src, p.Steps[1], p.Warnings())
			}
		}
	}
}

func TestAKeyBeforeTheFullStopCountsWithAWarning(t *testing.T) {
	t.Parallel()
	for _, sentence := range []string{"Do it KEY.", "Do it (KEY).", "Change the line KEY. ´accept: true´"} {
		for _, key := range quotableKeys {
			src := firstStep + "- " + strings.Replace(sentence, "KEY", key, 1)
			p := mustParse(t, "plan.md", src, Options{})
			if !setsKey(p) || !strings.Contains(strings.Join(p.Warnings(), "\n"), md(key)+" is read as a key") {
				t.Errorf("%q gives %#v and the warnings %q", src, p.Steps[1], p.Warnings())
			}
		}
	}
}

func TestACheckInASentenceCountsWithAWarning(t *testing.T) {
	t.Parallel()
	p := mustParse(t, "plan.md", "- Make sure that ´accept: make test´ passes.", Options{})
	warnings := strings.Join(p.Warnings(), "\n")
	if len(p.Steps[0].Accept) != 1 || !strings.Contains(warnings, "is read as a check") {
		t.Errorf("got %#v and the warnings %q", p.Steps[0], warnings)
	}
}
