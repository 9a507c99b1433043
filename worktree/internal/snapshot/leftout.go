package snapshot

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// LeftOutSuffix follows the Branch of an Assignment in the name of the branch on which
// Snapshot saves the ignored files that look like source. It holds only those.
const LeftOutSuffix = "-left-out"

// The most files that are saved that way, and the largest.
const (
	maxIgnoredSources = 200
	maxSourceSize     = 1 << 20
)

var (
	sourceExtensions = strings.Fields(`.go .py .rs .java .kt .scala .swift .cs .c .h .cc .cpp .hpp .rb .php .ex .exs
		.dart .lua .zig .sh .sql .proto .ts .tsx .mts .cts .jsx .vue .svelte .scss .js .mjs .cjs .css`)
	// compiledExtensions are those of source that a build writes too.
	compiledExtensions = []string{".js", ".mjs", ".cjs", ".css"}

	// toolsOwn holds what package managers and build tools fill with source.
	toolsOwn = []string{
		"**/.*/",
		"**/{node_modules,bower_components,site-packages,venv,vendor,deps,Pods,__pycache__,*.egg-info}/",
		"**/{CMakeFiles,_deps,_build,cmake-build-*,generated,generated-*,htmlcov,lcov-report}/",
		"**/target/{debug,release,tmp,doc,site,package}/",
		"**/{build/lib,build/lib.*,build/bdist.*,obj/Debug,obj/Release}/",
		"**/*.{d.ts,d.mts,d.cts,min.js}",
	}
	// outputFolders is where builds usually put what they compile.
	outputFolders = []string{"**/{dist,build,out,lib,es,esm,cjs,public,static,site,_site,coverage}/"}

	generatedMark = regexp.MustCompile(`(?i)generated|do not edit`)
)

// looksLikeSource reports whether an ignored file seems to have been written by the
// worker, and not by a tool that it ran.
func (s *Work) looksLikeSource(e manifest.Entry) bool {
	extension := path.Ext(e.Path)
	isSmallFile := e.Now.Kind() == unix.S_IFREG && e.Now.Size <= maxSourceSize
	if !isSmallFile || e.Origin == manifest.FromSetup || !slices.Contains(sourceExtensions, extension) {
		return false
	}
	if strings.Contains(e.Path, "node_modules/") || glob.Match(toolsOwn, e.Path) {
		return false
	}
	file := filepath.Join(s.Dir, e.Path)
	if slices.Contains(compiledExtensions, extension) {
		isOutput := glob.Match(outputFolders, e.Path) && !glob.Match([]string{"**/src/"}, e.Path)
		if isOutput || disk.Exists(strings.TrimSuffix(file, extension)+".ts") {
			return false
		}
	}
	return !s.duplicatesCopy(e) && readsAsHandwritten(file)
}

func readsAsHandwritten(path string) bool {
	const headerSize = 300
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, headerSize))
	return err == nil && !generatedMark.Match(header)
}

// saveIgnoredSources puts the ignored files that look like source on a branch, since
// cleaning the worktree would otherwise lose them.
func (s *Work) saveIgnoredSources(ctx context.Context, w workFiles) error {
	leftOut := map[string]bool{}
	for _, file := range w.leftOut {
		leftOut[file] = true
	}
	var sources []string
	for _, e := range w.toClean.Extra {
		if len(sources) < maxIgnoredSources && leftOut[e.Path] && s.looksLikeSource(e) {
			sources = append(sources, e.Path)
		}
	}
	if len(sources) == 0 {
		return nil
	}
	tree, err := s.TreeOf(ctx, sources)
	if err != nil {
		return nil // git refuses a name or a filter fails, which must not cost the rest of the work
	}
	commit, err := s.Repo.Draft(tree, "Save the ignored files of "+s.assigned.Branch)
	if err != nil {
		return err
	}
	return s.Repo.SetBranch(s.assigned.Branch+LeftOutSuffix, commit)
}
