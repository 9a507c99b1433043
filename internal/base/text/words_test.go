package text

import (
	"os/exec"
	"testing"
)

func TestQuoteSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "a b", "it's", "a$HOME.b", "`echo x`", "a;b", "*", "~", "#", "a\nb", `\`, "é", "A=b", "{a,b}"} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+Quote(word)+" end").Output()
		if err != nil || string(out) != "["+word+"][end]" {
			t.Errorf("%q came back as %q: %v", word, out, err)
		}
	}
	if got := Quote("--into=ralph/a-1.2"); got != "--into=ralph/a-1.2" {
		t.Errorf("a plain word became %s", got)
	}
}

func TestCount(t *testing.T) {
	got := [...]string{Count(1, "retry"), Count(0, "retry"), Count(2, "branch"), Count(2, "key"), Count(2, "step")}
	if got != [...]string{"1 retry", "0 retries", "2 branches", "2 keys", "2 steps"} {
		t.Errorf("got %q", got)
	}
}
