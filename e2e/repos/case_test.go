package repos

import (
	"cmp"
	"os"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// onCaselessDisk is cloned on a disk that ignores case: $RALPH_TEST_DISK, or a Mac's own.
func onCaselessDisk(t *testing.T, script string) *testkit.Repo {
	dir, err := os.MkdirTemp(cmp.Or(os.Getenv("RALPH_TEST_DISK"), t.TempDir()), "probe")
	if err != nil {
		t.Fatal(err)
	}
	r := testkit.EmptyIn(t, dir)
	if !r.Exists("../REPO") {
		if os.Getenv("RALPH_TEST_DISK") != "" {
			t.Fatal("$RALPH_TEST_DISK does not ignore case")
		}
		t.Skip("this disk tells case apart: see scripts/caseless")
	}
	r.Sh("git init -q -b main --template=; mkdir Src; echo 1 >Src/a; echo 2 >Button.js; echo '*.log' >.gitignore\n" + script + commit)
	return r
}

func TestADiskThatIgnoresCase(t *testing.T) {
	t.Parallel()
	const files = "git ls-tree -r --name-only main | xargs"
	t.Run("a rename lands one name", func(t *testing.T) {
		t.Parallel()
		r := onCaselessDisk(t, "echo 3 >Plain")
		r.Config(`cache = ["**/*.log"]`)
		// With one job, the last step is likely to get the same worktree, and its cache keeps the folder there.
		plan := r.Plan(`- Rename ´run: git mv Button.js button.js; mv Plain t; mv t plain; touch Src/kept.log; mv Src t; mv t src´ ´accept: ls | xargs | grep 'button.js.* plain src'´
- Other ´run: ls | grep -x Src; touch other´
- Then ´after: 1.1´ ´run: ls | grep -x src && touch then´`)
		r.Ralph("run", "--jobs=1", "--attempts=1", `--gate=test -z "$(git status --porcelain)"`, plan).Want(0, "3 landed")
		testkit.Equal(t, "what landed", r.Sh(files), ".gitignore button.js other plain src/a then")
		testkit.Equal(t, "the checkout", r.Sh("git status --porcelain; ls | grep -i button"), "button.js")
	})
	t.Run("two spellings conflict", func(t *testing.T) {
		t.Parallel()
		r := onCaselessDisk(t, "")
		twoSpellings(r, "Notes.md", "notes.md")
		testkit.Equal(t, "the checkout", r.Sh("git status --porcelain; sort notes.md | xargs"), "1.1 1.2")
	})
}

// Git's setting is enough, since the state folder may be on another disk.
func TestTwoSpellingsConflictWhereGitIgnoresCase(t *testing.T) {
	t.Parallel()
	for first, second := range map[string]string{"Notes.md": "notes.md", "Docs/a": "docs/b"} {
		t.Run(second, func(t *testing.T) {
			t.Parallel()
			twoSpellings(cloned(t, "git config core.ignoreCase true"), first, second)
		})
	}
	t.Run("and nowhere else", func(t *testing.T) {
		t.Parallel()
		r := cloned(t, "")
		if r.Exists("../REPO") {
			t.Skip("this disk ignores case")
		}
		r.Ralph("run", r.Plan("- A ´run: touch Notes.md´\n- B ´run: touch notes.md´")).Want(0)
		testkit.Equal(t, "the files", r.Sh("git ls-files | grep -ic notes"), "2")
	})
}

// twoSpellings has two agents add a file each. The one that loses takes the other's spelling.
func twoSpellings(r *testkit.Repo, first, second string) {
	r.Agent("agent", `if [ -d .ralph-conflicts ]; then
	cat .ralph-conflicts/* >$SCRATCH/note; aside=$(ls -d *~*); kept=$(ls | grep -ix "${aside%~*}")
	if [ -d $aside ]; then mv $aside/* $kept; else cat $aside >>$kept; rm $aside; fi
else
	[ $RALPH_STEP = 1.1 ] && file=`+first+` || file=`+second+`
	mkdir -p $(dirname $file); echo $RALPH_STEP >$file; touch $SCRATCH/$RALPH_STEP
	`+testkit.Until("1.1")+"; "+testkit.Until("1.2")+`
fi; echo Done`)
	r.Ralph("run", "--jobs=2", r.Plan("- One\n- Two")).Want(0, "2 landed")
	testkit.Contains(r.T, "the note", r.Read(r.Note("note")), "are one name on this disk")
	testkit.Equal(r.T, "twins and leftovers", r.Sh(`git ls-tree --name-only main | sort -f | uniq -di; git ls-files '*~*'`), "")
}
