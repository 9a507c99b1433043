// Package config reads the user's and the repository's squad.toml.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/provider"
)

const maxSize = 256 << 10

var builtins = provider.Builtin()

// UserFile returns the path of the user's file, which need not exist. It is
// empty for a user who has no home folder.
func UserFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if filepath.IsAbs(dir) {
		return filepath.Join(dir, "ralph", "squad.toml")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	file := filepath.Join(home, ".config", "ralph", "squad.toml")
	if dir, err := os.UserConfigDir(); err == nil && runtime.GOOS == "darwin" && !exists(file) {
		if native := filepath.Join(dir, "ralph", "squad.toml"); exists(native) {
			return native
		}
	}
	return file
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// RepoFile returns the path of the file of the repository at root.
func RepoFile(root string) string { return filepath.Join(root, repoPath) }

const repoPath = ".ralph/squad.toml"

// Load returns the defaults, overridden key by key by userFile and then by
// repoFile. A file that is missing, or whose name is empty, sets nothing.
func Load(userFile, repoFile string) (squad.Config, error) {
	return load(onDisk(userFile), onDisk(repoFile))
}

// source is a config file, on disk or in a commit.
type source struct {
	name string
	read func(name string) ([]byte, error)
}

func onDisk(file string) source { return source{name: file, read: read} }

func (s source) exists() bool {
	_, err := s.read(s.name)
	return err == nil
}

func load(files ...source) (squad.Config, error) {
	cfg := squad.DefaultConfig()
	var docs []*document
	for _, file := range files {
		src, err := file.read(file.name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return squad.Config{}, fmt.Errorf("cannot read the config: %w", err)
		}
		doc, err := apply(file.name, src, &cfg)
		if err != nil {
			return squad.Config{}, err
		}
		docs = append(docs, doc)
	}
	// Providers are checked last, because one file may give the command and the other the rest.
	for _, doc := range docs {
		if err := doc.checkProviders(cfg); err != nil {
			return squad.Config{}, err
		}
	}
	return cfg, nil
}

func read(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, maxSize+1))
}

// Parse applies the keys in src to a config. On an error the config is left
// unchanged, and the error starts with name and the line.
func Parse(name string, src []byte, into *squad.Config) error {
	cfg := *into
	cfg.Providers = maps.Clone(cfg.Providers)
	doc, err := apply(name, src, &cfg)
	if err != nil {
		return err
	}
	if err := doc.checkProviders(cfg); err != nil {
		return err
	}
	*into = cfg
	return nil
}

func apply(name string, src []byte, cfg *squad.Config) (*document, error) {
	doc, root, err := decode(name, src)
	if err != nil {
		return nil, err
	}
	return doc, table(topKeys(cfg))(root)
}

func (d *document) checkProviders(cfg squad.Config) error {
	for _, name := range slices.Sorted(maps.Keys(cfg.Providers)) {
		v := value{doc: d, path: []string{"providers", name}}
		switch p := cfg.Providers[name]; {
		case v.line() == 0:
		case len(p.Args) > 0 && len(p.Command) == 3 && p.Command[0] == "sh" && p.Command[1] == "-c":
			return v.errorf(`has args that its command would drop; ` +
				`write the command as a list, or as one text with "$@" where they belong`)
		case p.Protocol != "" && len(p.Command) == 0:
			return v.errorf(`has a protocol and no command; add the one that starts the agent, ` +
				`such as command = ["goose", "acp"]`)
		case p.Protocol == "" && p.Mode != "":
			return v.errorf(`has a mode, which only an ACP agent takes; add protocol = "acp", or take mode out`)
		case p.Agent != "" && p.Protocol != "":
			return v.errorf(`names a built-in agent, which takes no protocol; take agent or protocol out`)
		case len(p.Command) == 0 && p.Agent == "" && !slices.Contains(builtins, name):
			return v.errorf(
				`has no command and is not built in;%s add command = ["./my-agent"], or set agent to one of %s`,
				suggest(name, builtins), strings.Join(builtins, ", "))
		}
	}
	return nil
}
