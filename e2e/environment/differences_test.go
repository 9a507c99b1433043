package environment

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestABaseThatIsRedOnlyForUsSaysWhatDiffers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, prepare, first string }{
		"an untracked file": {
			"gate = ['cat secrets.yml']", "touch a b c d e secrets.yml", "A clone lacks your untracked secrets.yml, a,",
		},
		"an ignored folder": {
			"gate = ['ls data/set']", "echo data >.git/info/exclude; mkdir -p data/set", "A clone lacks your untracked data/.",
		},
		"an edit": {"gate = ['grep -q mended README.md']", "echo mended >README.md", "A clone lacks your uncommitted changes to README.md"},
		"a server in set-up": {
			"setup = ['sleep 1000 &']\ngate = ['false']", "true",
			"What the set-up command `sleep 1000 &` left running was ended with it. A server belongs in `services`",
		},
		"no server": {"gate = ['echo ECONNREFUSED; false']", "touch a", "A connection was refused. `services`"},
		"the path":  {`gate = ['pwd | grep -v "/\."']`, "true", "It runs below "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			if strings.Contains(r.Dir, "/.") {
				t.Skip("the checkout is below a dot folder too")
			}
			r.Env = append(r.Env, "RALPH_HOME=")
			r.Config(c.config)
			r.Sh(c.prepare)
			r.Ralph("run", "--check-retries=0", r.Plan("- Work ´run: touch new´")).
				Want(2, "already red", "this is what differs:\n- "+c.first, "/.local. Some tools", "RALPH_HOME")
		})
	}
}
