package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ralph-squad/ralph/internal/base/text"
)

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON on stdout, and progress on stderr")
}

// narration returns where progress goes.
func (a *app) narration() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// printf writes to stdout text that may hold what users and agents wrote.
func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, text.Safe(fmt.Sprintf(format, args...)))
}

func (a *app) warn(warning string) { fmt.Fprintln(a.stderr, "warning:", text.Safe(warning)) }

// writeJSON prints the command's one JSON value.
func (a *app) writeJSON(value any) error {
	a.answered = true
	return encodeJSON(a.stdout, value, "  ")
}

// encodeJSON writes a value and a line end. It also escapes the characters that
// JSON allows raw but that would steer a terminal.
func encodeJSON(w io.Writer, value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	steers := func(r rune) bool { return r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r)) }
	rest := encoded.Bytes()
	for at := bytes.IndexFunc(rest, steers); at >= 0; at = bytes.IndexFunc(rest, steers) {
		r := []rune(string(rest[at:min(at+3, len(rest))]))[0]
		if _, err := fmt.Fprintf(w, `%s\u%04x`, rest[:at], r); err != nil {
			return err
		}
		rest = rest[at+len(string(r)):]
	}
	_, err := w.Write(rest)
	return err
}

// isTerminal reports whether a stream of the app's is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
