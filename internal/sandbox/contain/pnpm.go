package contain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// storeSetting matches the store's key in an .npmrc or in pnpm's config.yaml.
var storeSetting = regexp.MustCompile(`(?m)^(?:store-dir\s*=|storeDir:)[ \t]*["']?(.*?)["']?\s*$`)

// PnpmStore returns the store that the user's own pnpm uses, or "" if there is no home folder.
func PnpmStore(env []string) string {
	vars := variables{}
	vars.read(env)
	return pnpmStore(vars)
}

func pnpmStore(v variables) string {
	home := v["HOME"]
	config := v.path("XDG_CONFIG_HOME", home, ".config")
	store := cmp.Or(
		v["pnpm_config_store_dir"], v["PNPM_CONFIG_STORE_DIR"],
		v["npm_config_store_dir"], v["NPM_CONFIG_STORE_DIR"])
	for _, file := range []string{under(config, "pnpm/config.yaml"), under(home, ".npmrc"), under(config, "pnpm/rc")} {
		content, _ := os.ReadFile(file) // most users have none
		match := storeSetting.FindSubmatch(content)
		if store == "" && match != nil {
			store = os.Expand(string(match[1]), func(name string) string { return v[name] })
		}
	}
	if strings.HasPrefix(store, "~/") {
		store = under(home, store[2:])
	}
	if filepath.IsAbs(store) {
		return store
	}
	data := v.path("XDG_DATA_HOME", home, ".local/share")
	return under(v.path("PNPM_HOME", data, "pnpm"), "store")
}

// pnpmLocks returns the folders that pnpm 12 keeps its locks in, whatever TMPDIR says.
func pnpmLocks(v variables) []string {
	var folders []string
	for _, kind := range []string{"store-operation", "metadata-mutation", "verify-deps-install", "dir"} {
		name := fmt.Sprintf("pnpm-%s-locks-%d", kind, os.Getuid())
		folders = append(folders, filepath.Join(cmp.Or(v["XDG_RUNTIME_DIR"], "/tmp"), name))
	}
	return folders
}
