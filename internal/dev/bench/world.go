package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed scripts
var scripts embed.FS

// The template repositories.
const small, large = "small", "large"

const config = "provider = \"worker\"\n[providers.worker]\ncommand = [\"worker\"]\n"

func (b *bench) install() error {
	if err := os.CopyFS(b.dir, scripts); err != nil {
		return err
	}
	return b.in(b.dir).sh("chmod +x scripts/*")
}

// world is a fresh clone with a home folder of its own.
type world struct {
	*bench
	home, repo string
}

func (b *bench) in(dir string) world { return world{b, dir, dir} }

// template makes a packed repository once, and returns its path.
func (b *bench) template(size string) (string, error) {
	dir := filepath.Join(b.dir, size)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	var errs []error
	if size == large {
		errs = append(errs, os.CopyFS(dir, os.DirFS(b.largeSource)))
	} else {
		for i := range 98 {
			file := filepath.Join(dir, fmt.Sprintf("pkg%d/file%d.txt", i%10, i))
			errs = append(errs, write(file, strings.Repeat(fmt.Sprintln("line of file", i), 100)))
		}
	}
	return dir, errors.Join(append(errs,
		write(filepath.Join(dir, "work/README"), "Steps write here.\n"),
		write(filepath.Join(dir, ".ralph/squad.toml"), config),
		b.in(dir).sh("git init -qb main && git add -Af && git commit -qm Start && git gc -q"))...)
}

// with calls fn in a new world.
func (b *bench) with(size string, fn func(world) error) error {
	template, err := b.template(size)
	if err != nil {
		return err
	}
	home := filepath.Join(b.dir, "home")
	defer os.RemoveAll(home)
	w := world{b, home, filepath.Join(home, "repo")}
	if _, err := b.in(b.dir).exec("git", "clone", "-q", template, w.repo); err != nil {
		return err
	}
	// Git rereads every file of a checkout that is less than a second old, so wait and refresh the index.
	const detach = "git remote remove origin && sleep 1 && git update-index -q --really-refresh --force-write-index"
	if err := w.sh(detach); err != nil {
		return err
	}
	return fn(w)
}

func (w world) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = w.repo
	cmd.Env = []string{
		"PATH=" + w.script("") + ":" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@example.com",
		"GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@example.com",
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0",
		"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false",
	}
	return cmd
}

func (b *bench) script(name string) string { return filepath.Join(b.dir, "scripts", name) }

func (w world) exec(name string, args ...string) (string, error) {
	return output(w.command(name, args...))
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out[max(0, len(out)-2000):])
	}
	return string(out), nil
}

func (w world) sh(script string) error {
	_, err := w.exec("sh", "-c", script)
	return err
}

// time returns the seconds that a contender takes. It fails unless every step's file is then on main.
func (w world) time(cmd *exec.Cmd, steps []step) (float64, error) {
	if err := w.sh("sync"); err != nil {
		return 0, err
	}
	began := time.Now()
	_, err := output(cmd)
	took := time.Since(began).Seconds()
	if err != nil {
		return 0, err
	}
	landed, err := w.exec("git", "ls-tree", "--name-only", "main", "work/")
	for _, s := range steps {
		if err == nil && !strings.Contains(landed, s.file()+"\n") {
			err = fmt.Errorf("%s did not land %s", cmd.Path, s.name)
		}
	}
	return took, err
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}

// megabytes returns the size of the files under a folder.
func megabytes(dir string) (total float64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += float64(info.Size()) / 1e6
		}
		return err
	})
	return total, err
}
