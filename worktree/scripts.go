package worktree

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// A file that set-up or the gate names may be the list of dependencies, and so
// may a file that one of their shell scripts names. What is found here only adds
// occasions to drop the clean room's caches.

// maxScriptSize is the size of the largest file that is read as a shell script.
const maxScriptSize = 256 << 10

var (
	// scriptWord matches what may be a file's name or a glob, without its folders.
	scriptWord   = regexp.MustCompile(`[\pL\pN_.@+*?\[\]-]+`)
	shellShebang = regexp.MustCompile(`^#!.*sh\b`)
)

// namedByCommands reports whether set-up or the gate names a file, as it is or by a shell glob.
func (s *Slot) namedByCommands(file string) bool {
	return slices.ContainsFunc(s.pool.provisioning.Scripts, func(word string) bool {
		// The file may follow an option's "=", or a change of folder.
		return wordNames(word, file) || path.Base(word[strings.LastIndexByte(word, '=')+1:]) == path.Base(file)
	})
}

func wordNames(word, file string) bool {
	matched, _ := path.Match(word, file) // a malformed glob names only itself
	return matched || word == file
}

// namedByScripts reports whether a shell script that set-up or the gate runs,
// directly or through another, names one of the changed files. Folders are not
// compared, since a script may change its own.
func (s *Slot) namedByScripts(changes []objects.Change) (bool, error) {
	// A new file takes no dependency away.
	edited := slices.DeleteFunc(pathsOf(changes), func(file string) bool { return s.files.Find(file) == nil })
	if len(edited) == 0 || len(s.pool.provisioning.Scripts) == 0 {
		return false, nil
	}
	var queue, unread []string
	s.files.Root.Walk("", func(file string, n *manifest.Node) bool {
		switch {
		case n.Origin != manifest.FromTree || n.Folder || n.Stamp.Size > maxScriptSize || !mayBeShellScript(file):
		case s.namedByCommands(file):
			queue = append(queue, file)
		default:
			unread = append(unread, file)
		}
		return n.Origin == manifest.FromTree
	})
	for i := 0; i < len(queue); i++ {
		words, err := s.scriptWords(queue[i])
		if err != nil {
			return false, err
		}
		isNamed := func(file string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return wordNames(word, path.Base(file)) })
		}
		if slices.ContainsFunc(edited, isNamed) {
			return true, nil
		}
		for _, file := range unread {
			if isNamed(file) {
				queue = append(queue, file)
			}
		}
		unread = slices.DeleteFunc(unread, isNamed)
	}
	return false, nil
}

func mayBeShellScript(file string) bool {
	return slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file))
}

// scriptWords returns the words of a shell script in the slot's commit. It leaves out globs
// such as src/*.c, which name sources: the build tool is trusted to notice edits to those.
func (s *Slot) scriptWords(file string) ([]string, error) {
	script, err := s.repo.git("cat-file", "blob", s.commit+":"+file)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(script, "#!") && !shellShebang.MatchString(script) {
		return nil, nil
	}
	words := scriptWord.FindAllString(script, -1)
	words = slices.DeleteFunc(words, func(word string) bool { return strings.ContainsAny(word[:1], "*?[") })
	slices.Sort(words)
	return slices.Compact(words), nil
}
