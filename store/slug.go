package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Slug returns the name that stands for the task in its branches and logs. It is
// safe as a file name and as part of a ref name.
func (k Task) Slug() string { return cmp.Or(k.Alias, slugOf(k.ID)) }

// Aliases returns a Task.Alias for each id that differs from an earlier one only
// by case. On macOS the two would otherwise share a branch and a log.
func Aliases(ids []string) map[string]string {
	aliases := map[string]string{}
	taken := map[string]bool{}
	for _, id := range ids {
		folded := strings.ToLower(slugOf(id))
		if taken[folded] {
			aliases[id] = fmt.Sprintf("%s-%.4x", slugOf(id), sha256.Sum256([]byte(id)))
		}
		taken[folded] = true
	}
	return aliases
}

// slugOf leaves a safe id as it is. Any other has its unsafe parts replaced, and
// gains a hash so that two ids never get the same slug.
func slugOf(id string) string {
	slug := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, id)
	slug = strings.NewReplacer("..", "--", ".lock", "-lock").Replace(slug)
	slug = strings.Trim(slug[:min(len(slug), 60)], ".-")
	if slug == id && id != "" {
		return id
	}
	return strings.TrimPrefix(fmt.Sprintf("%s-%.4x", slug, sha256.Sum256([]byte(id))), "-")
}
