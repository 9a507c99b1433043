package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
)

const (
	keyAccept     = "accept"
	keyAcceptFile = "accept-file"
	keyRun        = "run"
	keyPaths      = "paths"
	keyID         = "id"
	keyAfter      = "after"
	keyProvider   = "provider"
	keyModel      = "model"

	// These are marks too, though not written as keys.
	keyApproval = "[approval]"
	keyFence    = "ralph-task"
	keyComment  = "<!--"
)

var inlineKeys = []string{keyAccept, keyAcceptFile, keyRun, keyPaths, keyID, keyAfter, keyProvider, keyModel}

// mark is a piece of text that may set something: inline code shaped like a
// key, [approval], or a ralph-task fence. Comments are marks so as to be cut.
type mark struct {
	extent
	key, value string
	// slip says what is wrong with a near miss of key.
	slip string
	// hint is a warning about text that sets nothing.
	hint string
	// tight is set when no space follows the colon.
	tight bool
	// followed is set when the sentence goes on after the mark, and led when the
	// word before it introduces a quotation.
	followed, led bool
	// quoted is set when the mark is one of a sentence's words, and demoted when
	// that alone keeps it from counting.
	quoted, demoted bool
	// live is set when the mark counts, used once it has been applied, and cut
	// when it is left out of the text.
	live, used, cut bool
}

func (m *mark) inSentence() bool { return m.followed || m.led }
func (m *mark) isCheck() bool    { return m.key == keyAccept || m.key == keyAcceptFile }

var (
	keyShape    = regexp.MustCompile(`^([A-Za-z][A-Za-z_ -]{0,15}?)([ \x{a0}]*)([:：])`)
	lineBreak   = regexp.MustCompile(`[ \t]*\n[ \t]*`)
	mediaType   = regexp.MustCompile(`^["']?(\*/\*|application/(json|xml|pdf|vnd\.|x-|octet|\w+\+|\*)|text/(html|plain|csv|xml|markdown|event-stream|\*)|image/(png|jpeg|webp|\*))`)
	bareCheck   = regexp.MustCompile(`(?i)^accept([-_]file)?:[ \t]*[^\s]`)
	newSentence = regexp.MustCompile(`^[ \t]+(\p{Lu}|$)`)
	leadIn      = regexp.MustCompile(`(?i)(^|\s)(with|to|as|of|the|an|add|adds|use|uses|using|set|sets|has|have|is|field|property|option|key|header|like|e\.g\.,?|returns?)\s+$`)
)

// scanText finds the marks in a paragraph or a heading, in linear time.
func (o *outline) scanText(at extent) {
	s := o.src[at.from:at.to]
	// runs holds, by length, where the runs of backticks start.
	runs := map[int][]int{}
	for i := 0; i < len(s); i++ {
		if n := backticks(s[i:]); n > 0 {
			runs[n] = append(runs[n], i)
			i += n
		}
	}
	lastClose := strings.LastIndex(s, "-->")
	first := len(o.marks)
	for i := 0; i < len(s); {
		var m *mark
		n := 1
		switch rest := s[i:]; {
		case rest[0] == '\\':
			n = 2
		case rest[0] == '`':
			n = backticks(rest)
			if j, _ := slices.BinarySearch(runs[n], i+n); j < len(runs[n]) {
				m = codeMark(s[i+n:runs[n][j]], s[runs[n][j]+n:])
				n += runs[n][j] - i
			} else if bareCheck.MatchString(rest[n:]) {
				m = &mark{key: keyAccept, slip: "the backtick before this check is never closed"}
			}
		case strings.HasPrefix(rest, "<!--") && lastClose >= i+2:
			m, n = &mark{key: keyComment, cut: true}, strings.Index(rest[2:], "-->")+5
		case rest[0] == '[' && len(rest) >= len(keyApproval) && strings.EqualFold(rest[:len(keyApproval)], keyApproval):
			if n = len(keyApproval); !strings.HasPrefix(rest[n:], "(") {
				m = &mark{key: keyApproval}
			}
		case rest[0]|0x20 == 'a' && (i == 0 || s[i-1] <= ' ' || s[i-1] >= utf8.RuneSelf || strings.IndexByte(`('"`, s[i-1]) >= 0) && bareCheck.MatchString(rest):
			m = &mark{hint: "\"accept:\" outside backticks is not a check; write `accept: COMMAND`"}
		}
		if m != nil {
			m.extent = extent{at.from + i, at.from + i + n}
			o.marks = append(o.marks, m)
		}
		i += n
	}
	o.place(o.marks[first:], at)
	o.findQuoted(o.marks[first:], at)
}

func backticks(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

// place works out whether each mark of a paragraph stands in a sentence.
func (o *outline) place(marks []*mark, at extent) {
	end, followed := at.to, false
	for i, m := range slices.Backward(marks) {
		gap, _, endsLine := strings.Cut(o.src[m.to:end], "\n")
		followed = followed && !endsLine || strings.ContainsFunc(gap, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		start := at.from
		if i > 0 {
			start = marks[i-1].to
		}
		before := o.src[max(start, m.from-16):m.from]
		trimmed := strings.TrimRight(before, " \t")
		afterStop := trimmed != "" && strings.ContainsAny(trimmed[len(trimmed)-1:], ".!?")
		// Keys may also stand before a step's first sentence.
		opens := i == 0 && m.from-at.from <= len("[x] ") && checkbox.ReplaceAllString(before, "") == "" && newSentence.MatchString(gap)
		m.led = leadIn.MatchString(before) && !strings.HasSuffix(trimmed, "\n")
		m.followed = followed && !afterStop && !opens
		end = m.from
	}
}

// codeMark reads inline code. It returns nil for ordinary code.
func codeMark(code, after string) *mark {
	code = strings.TrimSpace(code)
	shape := keyShape.FindStringSubmatch(code)
	if shape == nil || strings.HasPrefix(code, "accept ") && len(shape[1]) > len("accept files") {
		if word, _, ok := strings.Cut(code, " "); ok && (word == keyAccept || word == keyAcceptFile) && !strings.Contains(code, "=") {
			return &mark{key: keyRun, slip: "`" + word + "` lacks its colon"}
		}
		return nil
	}
	word, rest := strings.ToLower(shape[1]), code[len(shape[0]):]
	if strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "=") {
		return nil
	}
	m := &mark{key: word, value: strings.TrimSpace(lineBreak.ReplaceAllString(rest, " "))}
	m.tight = rest != "" && strings.TrimLeftFunc(rest, unicode.IsSpace) == rest
	next, _ := utf8.DecodeRuneInString(after)
	switch known := slices.Contains(inlineKeys, word); {
	case mediaType.MatchString(m.value) && strings.HasPrefix(word, keyAccept):
		return nil
	case known && shape[2]+shape[3] == ":":
		if next < utf8.RuneSelf && unicode.IsLetter(next) && (m.isCheck() || word == keyRun) {
			m.slip = "a backtick ends this command early; put `` and a space at both ends of a key that holds backticks"
		}
	case known:
		m.slip = "`" + shape[0] + "` is not a key; did you mean `" + word + ":`?"
	case nearKey(word, m.value) != "":
		m.key = nearKey(word, m.value)
		m.slip = "`" + shape[0] + "` is not a key; did you mean `" + m.key + ":`?"
	case slices.Contains([]string{"check", "verify", "expect", "gate"}, word) && !m.tight:
		return &mark{hint: "`" + word + ":` is not a key; a check is written `accept: COMMAND`"}
	case slices.Contains([]string{"depends", "depends-on", "depends_on", "needs", "deps"}, word):
		return &mark{hint: "`" + word + ":` is not a key; a dependency is written `after: ID`"}
	default:
		return nil
	}
	return m
}

// ordinary holds the words that are one slip from a key and common in code.
var ordinary = strings.Fields(`accent accepted mode modes models modal modem motel alter rafter
	provide provides provided providers maths oaths baths pats urn`)

// nearKey returns the key that word is a slip for, if any.
func nearKey(word, value string) string {
	bare := strings.NewReplacer("-", "", "_", "", " ", "").Replace(word)
	oneSlip := func(key string) bool {
		d := levenshtein.ComputeDistance(bare, key)
		return d <= 1 || d == 2 && len(bare) == len(key) && sameLetters(bare, key)
	}
	switch {
	case slices.Contains(ordinary, word):
	case oneSlip(keyAccept) || slices.Contains([]string{"acceptance", "acepts", "acceptcmd", "acceptcommand"}, bare):
		return keyAccept
	case levenshtein.ComputeDistance(bare, "acceptfile") <= 2 || bare == "acceptpath":
		return keyAcceptFile
	case oneSlip(keyPaths) && glob.Check(value) == nil:
		return keyPaths
	case bare == "rnu" || bare == "runn" || bare == "ruun":
		return keyRun
	}
	for _, key := range []string{keyAfter, keyProvider, keyModel} {
		if oneSlip(key) && !slices.Contains(ordinary, word) {
			return key
		}
	}
	return ""
}

func sameLetters(a, b string) bool {
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}

func fenceMark(f fence) *mark {
	words := strings.Fields(f.info)
	switch {
	case slices.Contains(words, keyFence):
		return &mark{extent: f.extent, key: keyFence, value: f.body}
	case len(words) == 1 && words[0] != "ralph" && text.Nearest(words[0], []string{keyFence}) != "":
		return &mark{extent: f.extent, key: keyFence, slip: "the fence `" + clip(words[0]) + "` sets nothing; did you mean `ralph-task`?"}
	}
	return nil
}
