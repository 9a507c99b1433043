//go:build toolchains

package toolchains

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// postgresService is the service that docs/recipes.md shows.
const postgresService = `initdb -D $TMPDIR/db -U test --no-sync && exec postgres -D $TMPDIR/db -p $RALPH_PORT -k $TMPDIR`

// sameKeysAndTables fails if any other test has used its Redis or its PostgreSQL.
const sameKeysAndTables = `set -e
export PGHOST=127.0.0.1 PGPORT=$((RALPH_PORT + 1)) PGUSER=test PGDATABASE=postgres
test "$(redis-cli -p $RALPH_PORT incr orders)" = 1
until pg_isready; do sleep 0.1; done
psql -c 'create table orders (id int primary key)' -c 'insert into orders values (1)' -v ON_ERROR_STOP=1
eval "$1"
test "$(redis-cli -p $RALPH_PORT get orders) $(psql -Atc 'select count(*) from orders')" = '1 1'
`

func TestFourStepsUseTheSameKeysAndTables(t *testing.T) {
	r := withTool(t, "postgresql", "test.sh", sameKeysAndTables, "postgres.sh", postgresService)
	redis := filepath.Join(os.Getenv("RALPH_TOOLCHAINS_BIN"), "redis")
	if !r.Exists(redis) {
		t.Skip("redis is not installed")
	}
	r.Env = append(r.Env, "PATH="+r.Sh(`echo "$PATH"`)+":"+redis)
	r.Config(fmt.Sprintf(`services = ["redis-server --port $RALPH_PORT --bind 127.0.0.1", %q]
		gate = ["sh test.sh"]`, startPostgres(t)))
	plan := ""
	for _, step := range []string{"a", "b", "c", "d"} {
		// All four workers are in the middle of their tests at once.
		const meet = `echo >>$SCRATCH/met; until [ $(wc -l <$SCRATCH/met) -ge 4 ]; do sleep 0.1; done`
		plan += fmt.Sprintf("- Work ´run: sh test.sh '%s' && touch %s´ ´accept: sh test.sh && test -e %[2]s´\n", meet, step)
	}
	r.Ralph("run", "--attempts=1", "--check-retries=0", "--jobs=4", r.Plan(plan)).Want(0, "4 landed")
	testkit.Equal(t, "the files", r.Sh("git ls-files | xargs"), "README.md a b c d postgres.sh test.sh")
}

func TestTheRecipeForADatabase(t *testing.T) {
	const query = "create table orders (id int); select * from orders;\n"
	r := withTool(t, "postgresql", "postgres.sh", postgresService,
		"Makefile", "test:\n\tfor q in queries/*; do psql -v ON_ERROR_STOP=1 -f $$q || exit; done\n",
		"queries/orders.sql", query, "queries/users.sql", strings.ReplaceAll(query, "orders", "users"))
	toolchain{needs: []string{"make"}, probe: "true"}.useTool(r)
	recipe := r.Recipe("Tests that need a database")
	config := recipe.Next("toml")
	testkit.Contains(t, "the config", config, postgresService)
	r.Commit("Add a config", ".ralph/squad.toml", strings.Replace(config, postgresService, startPostgres(t), 1))
	// Only a database can tell that users has no such column.
	r.Agent("agent", `case $RALPH_STEP in *orders*) column=id ;; *) column=name ;; esac
		git show HEAD:$RALPH_STEP | sed "s/\*/$column/" >$RALPH_STEP; echo Done.`)
	r.Config("attempts = 1\ncheck_retries = 0")

	recipe.Run().Want(1, "1 landed", "1 failed", `column "name" does not exist`)

	testkit.Contains(t, "the query", r.Read("queries/orders.sql"), "select id from")
}

// startPostgres returns the command that runs postgres.sh. PostgreSQL refuses root, who hands it to the
// user nobody. That user cannot reach our folders, and so gets the script on its input, and another TMPDIR.
func startPostgres(t *testing.T) string {
	if os.Getuid() != 0 {
		return "sh postgres.sh"
	}
	asNobody := exec.Command("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-c",
		os.Getenv("RALPH_TOOLCHAINS_BIN")+"/postgresql/postgres --version")
	if out, err := asNobody.CombinedOutput(); err != nil {
		t.Skipf("PostgreSQL refuses root, and another user cannot run it here: %v: %s", err, out)
	}
	dir, err := os.MkdirTemp("/dev/shm", "ralph-")
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`setpriv --reuid=65534 --regid=65534 --clear-groups sh -c 'export TMPDIR=$(mktemp -dp %s); cd /; sh' <postgres.sh`, dir)
}

func TestRedisInSetUpIsPointedToServices(t *testing.T) {
	r := withTool(t, "redis")
	r.Config(`setup = ["redis-server --port $RALPH_PORT --bind 127.0.0.1 --daemonize yes --pidfile '' --save ''"]
		gate = ["redis-cli -p $RALPH_PORT ping"]`)
	r.Ralph("run", r.Plan("- Work ´run: touch a´")).Want(2, "already red", "`services`")
}

func TestExpressBelowADotFolderIsExplained(t *testing.T) {
	const test = `const server = require('express')().get('/', (_, res) => res.sendFile(__dirname + '/README.md')).listen(0, '127.0.0.1',
	  async () => process.exit((await fetch('http://127.0.0.1:' + server.address().port)).ok ? 0 : 1))`
	r := withTool(t, "express", "test.js", test)
	r.Env = append(r.Env, "NODE_PATH="+filepath.Join(os.Getenv("RALPH_TOOLCHAINS_BIN"), "express"))
	if r.Sh(`case $PWD in */.*) echo below;; esac`) != "" {
		t.Skip("the checkout is below a dot folder too")
	}
	r.Sh("node test.js")
	plan := r.Plan("- Work ´run: touch a´")
	usual := *r
	usual.Env = append(usual.Env, "RALPH_HOME=")
	usual.Ralph("run", "--gate=node test.js", plan).Want(2, "already red", "starts with a dot", "RALPH_HOME")
	r.Ralph("run", "--gate=node test.js", plan).Want(0)
}
