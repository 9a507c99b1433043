package text

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestDecodeEncodings(t *testing.T) {
	t.Parallel()
	for _, enc := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		src, err := enc.NewEncoder().Bytes([]byte("- café €\r\n- b\r- c\n"))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode("plan.md", src); err != nil || got != "- café €\n- b\n- c\n" {
			t.Errorf("%v: got %q, %v", enc, got, err)
		}
	}
}

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	t.Parallel()
	const (
		notText = "this is not a text file"
		notUTF8 = "this line is not UTF-8"
	)
	for _, c := range []struct{ name, src, want string }{
		{"an image", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "plan.md:3: " + notText},
		{"UTF-16LE without a mark", "-\x00 \x00a\x00\n\x00", "plan.md:1: " + notText},
		{"UTF-16BE without a mark", "\x00-\x00 \x00a\x00\n", "plan.md:1: " + notText},
		{"UTF-32", "\xff\xfe\x00\x00-\x00\x00\x00", "plan.md:1: " + notText},
		{"UTF-16 added to UTF-8", "- a\r\n-\x00 \x00b\x00", "plan.md:2: " + notText},
		{"a stray byte in UTF-8", "- 漢\r\n\r\n- caf\xe9", "plan.md:3: " + notUTF8},
		{"a stray byte after a mark", "\ufeff- a\n- caf\xe9\n", "plan.md:2: " + notUTF8},
	} {
		got, err := Decode("plan.md", []byte(c.src))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || !strings.HasSuffix(err.Error(), " UTF-8") {
			t.Errorf("%s: got %q and %v, want %s", c.name, got, err, c.want)
		}
	}
}
