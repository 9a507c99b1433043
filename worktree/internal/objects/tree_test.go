package objects

import (
	"strings"
	"testing"
)

func FuzzDecodeTree(f *testing.F) {
	hash := strings.Repeat("h", 20)
	f.Add("100644 a.x\x00" + hash + "40000 a\x00" + hash)
	f.Add("040000 a\x00" + hash)
	f.Fuzz(func(t *testing.T, content string) {
		if entries, err := decodeTree(content); err == nil && string(encodeTree(entries)) != content {
			t.Errorf("%q is written back as %q", content, encodeTree(entries))
		}
	})
}
