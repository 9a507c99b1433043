package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ralph-squad/ralph/internal/base/text"
)

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON on stdout, and progress on stderr")
}

// progressOutput returns where progress goes: stderr, if stdout is for JSON.
func (a *app) progressOutput() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// printf writes to stdout. It removes control sequences, since the text may come
// from a plan or an agent.
func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, text.Safe(fmt.Sprintf(format, args...)))
}

func (a *app) warn(warning string) { fmt.Fprintln(a.stderr, "warning:", text.Safe(warning)) }

// writeJSON prints the command's one JSON value.
func (a *app) writeJSON(value any) error {
	a.wroteJSON = true
	return encodeJSON(a.stdout, value, "  ")
}

// encodeJSON writes a value and a newline. It also escapes the control characters
// that JSON allows, but that a terminal would act on.
func encodeJSON(w io.Writer, value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	rest := encoded.Bytes()
	for {
		index := bytes.IndexFunc(rest, isUnescapedControl)
		if index < 0 {
			_, err := w.Write(rest)
			return err
		}
		control, size := utf8.DecodeRune(rest[index:])
		if _, err := fmt.Fprintf(w, `%s\u%04x`, rest[:index], control); err != nil {
			return err
		}
		rest = rest[index+size:]
	}
}

// isUnescapedControl matches DEL, the C1 controls and the marks that reorder text.
func isUnescapedControl(r rune) bool {
	if r < 0x7f {
		return false
	}
	return r <= 0x9f || unicode.Is(unicode.Bidi_Control, r)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
