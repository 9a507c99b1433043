package snapshot

import (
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

// maxSourceSize is that of the largest file that may look like source.
const maxSourceSize = 1 << 20

var (
	sourceExtensions = strings.Fields(`.go .py .rs .java .kt .scala .swift .cs .c .h .cc .cpp .hpp .rb .php .ex .exs
		.dart .lua .zig .sh .sql .proto .ts .tsx .mts .cts .jsx .vue .svelte .scss .js .mjs .cjs .css`)
	// dataExtensions are those of source that tests and tools write too.
	dataExtensions = strings.Fields(".json .yaml .yml .toml .csv .tsv .md .graphql .tmpl")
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
	// resultFolders is where tests and tools usually put their data.
	resultFolders = []string{"**/{target,obj,bin,tmp,temp,log,logs,cache,artifacts,*report*,*result*,*output*}/"}

	generatedMark = regexp.MustCompile(`(?i)generated|do not edit`)
)

// looksLikeSource reports whether an ignored file seems to have been written by the
// worker, and not by a tool that it ran.
func (s *Work) looksLikeSource(e manifest.Entry) bool {
	extension := path.Ext(e.Path)
	isSmallFile := e.Now.Kind() == unix.S_IFREG && e.Now.Size <= maxSourceSize
	if !isSmallFile || e.Origin == manifest.FromSetup {
		return false
	}
	// A rule that is meant for a folder at the top catches those of that name below it by accident.
	isNestedData := slices.Contains(dataExtensions, extension) && strings.Count(e.Path, "/") > 1 &&
		!glob.Match(outputFolders, e.Path) && !glob.Match(resultFolders, e.Path)
	if !isNestedData && !slices.Contains(sourceExtensions, extension) {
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
	return readsAsHandwritten(file)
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
