package provider

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment is the process's environment with a provider's env on top.
type environment map[string]string

func (e environment) get(key string) string {
	if value, ok := e[key]; ok {
		return value
	}
	return os.Getenv(key)
}

// dir returns the folder that the variable names, or else inHome under
// the home folder.
func (e environment) dir(key, inHome string) string {
	return cmp.Or(e.get(key), e.home(inHome))
}

func (e environment) home(path string) string {
	return filepath.Join(cmp.Or(e.get("HOME"), "/"), path)
}

// fileHas reports whether a settings file exists and mentions one of the words.
func fileHas(path string, words ...string) bool {
	data, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(string(data), w) })
}
