package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EncodingError says where a file stops being text in an encoding that Decode reads.
type EncodingError struct {
	File string
	// Line counts from 1.
	Line  int
	Cause string
	Fix   string
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("%s:%d: %s; %s", e.File, e.Line, e.Cause, e.Fix)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns a text file as UTF-8 with "\n" line ends and no byte order mark. It
// reads UTF-8, UTF-16 with a byte order mark, and Windows-1252. For anything else,
// it returns an *EncodingError with the file's name.
func Decode(name string, src []byte) (string, error) {
	var withoutBOM transform.Transformer = charmap.Windows1252.NewDecoder()
	if utf8.Valid(src) || bytes.ContainsFunc(src, isBeyondASCII) {
		// A file with any UTF-8 in it would be garbled as Windows-1252.
		withoutBOM = transform.Nop
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(withoutBOM), src)
	if err != nil {
		return "", &EncodingError{File: name, Line: 1, Cause: err.Error(), Fix: "save the file as UTF-8"}
	}
	// Some tools add a byte order mark to a file that has one already.
	content := lineEnds.Replace(strings.TrimLeft(string(decoded), "\ufeff"))
	if err := checkLines(name, content); err != nil {
		return "", err
	}
	return content, nil
}

func isBeyondASCII(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }

// checkLines refuses the first line that is not text.
func checkLines(name, content string) error {
	number := 0
	for line := range strings.Lines(content) {
		number++
		switch {
		case strings.Contains(line, "\x00"):
			const cause = "this is not a text file, or it is UTF-32, or UTF-16 without a byte order mark"
			return &EncodingError{File: name, Line: number, Cause: cause, Fix: "save it as plain text in UTF-8"}
		case !utf8.ValidString(line):
			const cause = "this line is not UTF-8, although other text in the file is"
			const fix = "type its accented letters, quotes and dashes again, and save the file as UTF-8"
			return &EncodingError{File: name, Line: number, Cause: cause, Fix: fix}
		}
	}
	return nil
}
