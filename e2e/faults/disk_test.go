package faults

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestLimits(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	for refusal, plan := range map[string]string{
		"larger than 8 MB":         strings.Repeat("x", 8<<20+1),
		"more than 10000 steps":    strings.Repeat("- A ´run: true´\n", 10_001),
		"nested more than 32 deep": strings.Repeat("- ", 100) + "A",
	} {
		r.Ralph("run", r.Plan(plan)).Want(2, refusal)
	}
	r.Ralph("run", "/dev/zero").Want(2)
	r.Ralph("run", "--jobs=257", r.Plan("- A ´run: true´")).Want(2, "1 to 256")
	testkit.Equal(t, "the branches", r.Git("branch"), "* main")
}

func TestADamagedDatabase(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"overwritten": `yes | head -c 9000 >ralph.db`,
		"cut short":   `head -c 9000 ralph.db >cut; mv cut ralph.db`,
		"bad pages":   `size=$(wc -c <ralph.db); { head -c 4096 ralph.db; yes | head -c $((size - 4096)); } >cut; mv cut ralph.db`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			plan := r.Plan("- Work ´run: touch a´ ´accept: test -e $SCRATCH/go´")
			branch := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Step("1.1").Branch
			r.Sh(`cd "$RALPH_HOME"; ` + damage)
			for _, args := range [][]string{{"run", plan}, {"resume"}, {"status"}, {"retry", "1.1"}, {"clean", "--force"}} {
				res := r.Ralph(args...)
				res.Want(max(res.Exit, 1), "is damaged", "Move it")
			}
			r.Sh(`mv "$RALPH_HOME"/ralph.db* "$SCRATCH"; touch "$SCRATCH/go"`)
			r.Ralph("run", plan).Want(0)
			r.Ralph("clean", "--force").Want(0)
			testkit.Equal(t, "the old work", r.Git("ls-tree", "--name-only", branch, "a"), "a")
		})
	}
}

// onSmallDisk runs a script in which dir is a copy of itself on a disk of 8 MB,
// and then copies it back.
func onSmallDisk(r *testkit.Repo, dir, script string) string {
	r.T.Helper()
	if out, err := exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "small", r.T.TempDir()).CombinedOutput(); err != nil {
		r.T.Skipf("a private tmpfs cannot be mounted: %v %s", err, out)
	}
	r.Env = append(r.Env, "DISK="+dir, "RALPH="+testkit.Binary(), "START="+r.Dir)
	r.Write(r.Note("script"), `mount -t tmpfs -o size=8m small "$DISK" && cp -a "$SCRATCH/disk/." "$DISK" && cd "$START" || exit
		fill() { cat /dev/zero >"$DISK/filler" 2>/dev/null; truncate -s "-$1" "$DISK/filler"; }
		`+script+`
		rm -f "$DISK/filler"; rm -r "$SCRATCH/disk"; cp -a "$DISK" "$SCRATCH/disk"`)
	return r.Sh(`mkdir -p "$DISK"; cp -a "$DISK" "$SCRATCH/disk"; unshare -Urm sh "$SCRATCH/script" 2>&1
		cd /; rm -r "$DISK"; mv "$SCRATCH/disk" "$DISK"`)
}

// TestAFullDisk fills a disk while a worker runs, but for a few pages, so that
// the first write to fail is a different one each time.
func TestAFullDisk(t *testing.T) {
	t.Parallel()
	for _, disk := range []string{"state", "repository"} {
		for pages := 0; pages < 40; pages += setting(t, "RALPH_SOAK_STRIDE", 7) {
			t.Run(fmt.Sprint(disk, pages), func(t *testing.T) {
				t.Parallel()
				r := testkit.New(t, "old", "1\n")
				r.Agent("agent", `echo 2 >old; seq 20000 >new; echo 3 >zed; echo done; touch "$SCRATCH/started"; `+testkit.Until("go"))
				plan := r.Plan("- Work ´accept: grep -x 2 old´")
				out := onSmallDisk(r, map[string]string{"state": r.Home, "repository": r.Dir}[disk], fmt.Sprintf(
					`"$RALPH" squad run --attempts=1 %q & %s; fill %d; touch "$SCRATCH/go"; wait $!; echo "exit $?"`, plan, testkit.Until("started"), pages*4096))
				if t.Log(out); !strings.Contains(out, "exit 0") && !strings.Contains(out, "disk may be full") {
					t.Error("the output does not name the cause")
				}
				r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed")
				testkit.Equal(t, "the checkout", r.Sh(`git status --porcelain; git fsck --no-dangling 2>&1; git log --format=%s; cat old zed; tail -1 new`), "Work\nStart\n2\n3\n20000")
			})
		}
	}
}
