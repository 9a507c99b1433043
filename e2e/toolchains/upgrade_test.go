//go:build toolchains

package toolchains

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// One step adds a package. The other does so too, and upgrades one within its range,
// which only the lock file shows. The second finds the first's lock file in its way.
func TestRegeneratingKeepsAnUpgrade(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	toolchain{name: "npm", probe: "npm --version"}.useTool(r)
	published := serveRegistry(r)
	nodeProject(r)
	r.Sh("git init --quiet --initial-branch=main; npm install tiny; git add --all; git commit --quiet -m Start")
	published.Store(true)
	r.Config(`regenerate = [{ paths = ["package-lock.json"], manifests = ["package.json"], ` +
		`run = "npm install --package-lock-only --ignore-scripts" }]`)
	plan := r.Plan("- Add. ´run: npm install ./libs/dep1´\n" +
		`- Upgrade. ´run: npm update tiny && npm install ./libs/dep2 && ` + testkit.Until("added") + "´\n")

	process := r.Start("run", "--json", "--gate=true", plan)
	r.Await("the first step to land", func() bool {
		return process.Ended() || strings.Contains(r.Git("show", "main:package.json"), "dep1")
	})
	r.Write(r.Note("added"), "")

	process.Wait().Want(0, "would undo some of what the step has changed").JSON().Outcomes("landed landed")
	testkit.Contains(t, "the lock file", r.Git("show", "main:package-lock.json"), "dep1", "dep2", "tiny-1.1.0.tgz")
}

// serveRegistry has npm use a registry on loopback with the package tiny 1.0.0, and
// 1.1.0 too once the result is set.
func serveRegistry(r *testkit.Repo) (published *atomic.Bool) {
	published = new(atomic.Bool)
	r.Sh(`cd "$SCRATCH"; mkdir package; for v in 1.0.0 1.1.0; do
		echo '{"name": "tiny", "version": "'$v'"}' >package/package.json; tar czf tiny-$v.tgz package; done`)
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(r.Scratch)))
	routes.HandleFunc("/tiny", func(w http.ResponseWriter, request *http.Request) {
		version := func(v string) string {
			const form = `%[1]q: {"name": "tiny", "version": %[1]q, "dist": {"tarball": "http://%[2]s/tiny-%[1]s.tgz"}}`
			return fmt.Sprintf(form, v, request.Host)
		}
		latest, versions := "1.0.0", version("1.0.0")
		if published.Load() {
			latest, versions = "1.1.0", versions+", "+version("1.1.0")
		}
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprintf(w, `{"name": "tiny", "dist-tags": {"latest": %q}, "versions": {%s}}`, latest, versions)
	})
	server := httptest.NewServer(routes)
	r.T.Cleanup(server.Close)
	r.Env = append(r.Env, "npm_config_registry="+server.URL, "npm_config_prefer_online=true", "npm_config_audit=false",
		"npm_config_update_notifier=false")
	return published
}
