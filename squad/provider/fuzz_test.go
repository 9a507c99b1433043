package provider

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzStreams gives every parser the same output, whole and a byte at a time.
func FuzzStreams(f *testing.F) {
	for _, d := range dialects {
		f.Add(d.exchange(d.says("é")).stdout)
		f.Add(lines(d.begin) + d.refusal(429).stdout)
		f.Add(strings.NewReplacer(":20", ":9223372036854775807", ":40", ":-1").Replace(d.exchange().stdout))
	}
	f.Add(`{"type":"turn.failed","error":{"message":"Quota exceeded. Try again in 1h 2.5 minutes"}}`)
	f.Add("RALPH_USAGE: {\"input_tokens\":1,\"cost_usd\":-1}\nRALPH_US\xc3")
	cfg := Config{Prices: &Prices{Input: 1, Output: 1}}

	f.Fuzz(func(t *testing.T, stdout string) {
		parse := func(chunk int) (outputs []string) {
			k := take{chunk: chunk}
			for _, a := range adapters {
				s := newStream(Request{}, cfg, func() {})
				w := lineWriter{event: a.parser(s), text: s.log}
				k.write(t, &w, stdout)
				w.flush()
				if s.finished && s.failure != nil || s.session != "" && !sessionID.MatchString(s.session) {
					t.Errorf("%s: finished = %v, failure = %v, session = %q", a.caps.Name, s.finished, s.failure, s.session)
				}
				outputs = append(outputs, inBounds(t, s.output.String(), s.usage))
			}
			out := commandOutput{cfg: cfg, text: tail{limit: maxOutput}}
			w := textWriter{to: out.add}
			k.write(t, &w, stdout)
			w.flush()
			out.endLine()
			return append(outputs, inBounds(t, out.text.String(), out.usage))
		}
		if whole, slow := parse(0), parse(1); !slices.Equal(whole, slow) {
			t.Errorf("the output depends on the size of writes: %q, %q", whole, slow)
		}
	})
}

func inBounds(t *testing.T, output string, u Usage) string {
	t.Helper()
	if u.OutputTokens < 0 || u.CachedTokens < 0 || u.CachedTokens > u.InputTokens || !isMoney(u.dollars()) {
		t.Errorf("usage = %+v", u)
	}
	if !utf8.ValidString(output) || len(output) > maxOutput {
		t.Errorf("output = %q", output)
	}
	return output
}
