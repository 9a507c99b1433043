package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const (
	keyAccept     = "accept"
	keyAcceptFile = "accept-file"
	keyRun        = "run"
	keyFindings   = "findings"
	keyPaths      = "paths"
	keyID         = "id"
	keyAfter      = "after"
	keyProvider   = "provider"
	keyModel      = "model"

	// These name the marks that are not written as `key: value`.
	keyApproval = "[approval]"
	keyHold     = "[hold]"
	keyTogether = "[together]"
	keyFence    = "ralph-task"
	keyComment  = "<!--"
)

var inlineKeys = []string{
	keyAccept, keyAcceptFile, keyRun, keyFindings, keyPaths, keyID, keyAfter, keyProvider, keyModel,
}

// flags are the marks that are one word in brackets.
var flags = []string{keyApproval, keyHold, keyTogether}

// mark is a piece of text that may set something on a step: inline code shaped like a key,
// a flag, or a ralph-task fence. A comment is a mark too, so that it can be removed.
type mark struct {
	span
	position
	key   string
	value string
	// noSpace is set when no space follows the key's colon.
	noSpace bool
	// typo says what is wrong with a mistyped key. It is an error if the mark is active.
	typo string
	// hint is a warning about a mark that has no key and sets nothing.
	hint string

	// active is set when the mark counts, and is not merely text.
	active bool
	// inactiveAsQuoted is set when the mark would be active if it were not quoted.
	inactiveAsQuoted bool
	// applied is set once a step or a heading has taken the mark's value.
	applied bool
	// removed is set when the mark is left out of the text that an agent is given.
	removed bool
}

func (m *mark) isCheck() bool { return m.key == keyAccept || m.key == keyAcceptFile }

// isWork reports whether the mark's command says what the step does.
func (m *mark) isWork() bool { return m.key == keyRun || m.key == keyFindings }

func (m *mark) isFlag() bool { return slices.Contains(flags, m.key) }

var (
	// keyShape captures a word, any spaces after it, and a plain or full-width colon.
	keyShape  = regexp.MustCompile(`^([A-Za-z][A-Za-z_ -]{0,15}?)([ \x{a0}]*)([:：])`)
	lineBreak = regexp.MustCompile(`[ \t]*\n[ \t]*`)
	// mediaType matches the value of an HTTP Accept header.
	mediaType = regexp.MustCompile(`^["']?(\*/\*` +
		`|application/(json|xml|pdf|vnd\.|x-|octet|\w+\+|\*)` +
		`|text/(html|plain|csv|xml|markdown|event-stream|\*)` +
		`|image/(png|jpeg|webp|\*))`)
	// listType matches the type in a field such as `findings: Finding[]`.
	listType        = regexp.MustCompile(`^\w*[\[<]\S*$`)
	startsWithCheck = regexp.MustCompile(`(?i)^accept([-_]file)?:[ \t]*[^\s]`)
)

// scanText records the marks in a paragraph or a heading, in linear time.
func (o *outline) scanText(paragraph span) {
	scanner := newMarkScanner(o.raw(paragraph))
	first := len(o.marks)
	for offset := paragraph.from; offset < paragraph.to; {
		m, length := scanner.markAt(offset - paragraph.from)
		if m != nil {
			m.span = span{offset, offset + length}
			o.marks = append(o.marks, m)
		}
		offset += length
	}
	o.setPositions(o.marks[first:], paragraph)
}

// markScanner finds the marks in one paragraph. It indexes the closing
// delimiters first, so that it never searches for one that is not there.
type markScanner struct {
	text string
	// backtickRuns holds the offsets of the runs of backticks, by their length.
	backtickRuns   map[int][]int
	lastCommentEnd int
}

func newMarkScanner(paragraph string) *markScanner {
	runs := map[int][]int{}
	for i := 0; i < len(paragraph); i++ {
		if n := leadingBackticks(paragraph[i:]); n > 0 {
			runs[n] = append(runs[n], i)
			i += n
		}
	}
	return &markScanner{text: paragraph, backtickRuns: runs, lastCommentEnd: strings.LastIndex(paragraph, "-->")}
}

func leadingBackticks(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

// markAt returns the mark that starts at an offset, or nil, and how many bytes it has read.
func (s *markScanner) markAt(i int) (m *mark, length int) {
	rest := s.text[i:]
	switch {
	case rest[0] == '\\':
		return nil, 2
	case rest[0] == '`':
		return s.inlineCodeAt(i)
	case strings.HasPrefix(rest, "<!--") && s.lastCommentEnd >= i+len("<!"):
		// The end may share its dashes with the start, as in "<!-->".
		end := len("<!") + strings.Index(rest[len("<!"):], "-->")
		return &mark{key: keyComment, removed: true}, end + len("-->")
	case rest[0] == '[':
		return flagAt(rest)
	case (rest[0] == 'a' || rest[0] == 'A') && s.startsWord(i) && startsWithCheck.MatchString(rest):
		return &mark{hint: "\"accept:\" outside backticks is not a check; write `accept: COMMAND`"}, 1
	}
	return nil, 1
}

// flagAt is markAt for text that starts with a bracket.
func flagAt(rest string) (m *mark, length int) {
	for _, flag := range flags {
		if len(rest) < len(flag) || !strings.EqualFold(rest[:len(flag)], flag) {
			continue
		}
		if strings.HasPrefix(rest[len(flag):], "(") {
			return nil, len(flag) // It is a link.
		}
		return &mark{key: flag}, len(flag)
	}
	return nil, 1
}

func (s *markScanner) startsWord(i int) bool {
	if i == 0 {
		return true
	}
	before := s.text[i-1]
	return before <= ' ' || before >= utf8.RuneSelf || strings.IndexByte(`('"`, before) >= 0
}

// inlineCodeAt is markAt for a run of backticks. The next run of the same length closes it.
func (s *markScanner) inlineCodeAt(i int) (m *mark, length int) {
	ticks := leadingBackticks(s.text[i:])
	start := i + ticks
	runs := s.backtickRuns[ticks]
	closing, _ := slices.BinarySearch(runs, start)
	if closing < len(runs) {
		end := runs[closing]
		return codeMark(s.text[start:end], s.text[end+ticks:]), end + ticks - i
	}
	if startsWithCheck.MatchString(s.text[start:]) {
		return &mark{key: keyAccept, typo: "the backtick before this check is never closed"}, ticks
	}
	return nil, ticks
}

// codeMark reads inline code, given the text after it. It returns nil for ordinary code.
func codeMark(code, after string) *mark {
	code = strings.TrimSpace(code)
	shape := keyShape.FindStringSubmatch(code)
	// In `accept go test pkg:x`, the colon is the command's.
	if shape == nil || strings.HasPrefix(code, "accept ") && len(shape[1]) > len("accept files") {
		return checkWithoutColon(code)
	}
	word := strings.ToLower(shape[1])
	rest := code[len(shape[0]):]
	// These are code such as `run::main`, `run://x` and `run := x`.
	if strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "=") {
		return nil
	}
	m := &mark{
		key:     word,
		value:   strings.TrimSpace(lineBreak.ReplaceAllString(rest, " ")),
		noSpace: rest != "" && strings.TrimLeftFunc(rest, unicode.IsSpace) == rest,
	}
	if strings.HasPrefix(word, keyAccept) && mediaType.MatchString(m.value) {
		return nil
	}
	if word == keyFindings && listType.MatchString(m.value) {
		return nil
	}
	known := slices.Contains(inlineKeys, word)
	if known && shape[2]+shape[3] == ":" {
		next, _ := utf8.DecodeRuneInString(after)
		if next < utf8.RuneSelf && unicode.IsLetter(next) && (m.isCheck() || m.isWork()) {
			m.typo = "a backtick ends this command early; put `` and a space at both ends of a key that holds backticks"
		}
		return m
	}
	if !known {
		m.key = intendedKey(word, m.value)
	}
	if m.key == "" {
		return synonymHint(word, m.noSpace)
	}
	m.typo = "`" + shape[0] + "` is not a key; did you mean `" + m.key + ":`?"
	return m
}

// checkWithoutColon returns a mark for code such as `accept go test`, and nil for any other.
func checkWithoutColon(code string) *mark {
	word, _, hasValue := strings.Cut(code, " ")
	if !hasValue || word != keyAccept && word != keyAcceptFile || strings.Contains(code, "=") {
		return nil
	}
	// A check counts even inside a sentence. With keyRun, this is an error only outside one.
	return &mark{key: keyRun, typo: "`" + word + "` lacks its colon"}
}

// fenceMark returns the mark of a ralph-task fence, and nil for any other fence.
func fenceMark(f fence) *mark {
	words := strings.Fields(f.info)
	switch {
	case slices.Contains(words, keyFence):
		return &mark{span: f.span, key: keyFence, value: f.body}
	case len(words) == 1 && words[0] != "ralph" && text.Nearest(words[0], []string{keyFence}) != "":
		typo := "the fence `" + clip(words[0]) + "` sets nothing; did you mean `ralph-task`?"
		return &mark{span: f.span, key: keyFence, typo: typo}
	}
	return nil
}
