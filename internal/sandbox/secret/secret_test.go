package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEnvironment(t *testing.T) {
	for _, c := range []struct{ entry, text, want string }{
		{"GITHUB_TOKEN=ghp_abc123", "use ghp_abc123, ghp_abc123", "use ***, ***"},
		{"myApiKey=abc123", "abc123", "***"},
		{"PGPASSWORD=hunter22", "hunter22", "***"},
		{"MYSQL_PWD=hunter22", "hunter22", "***"},
		{"AWS_SECRET_ACCESS_KEY=/K7MDENG/bPxRfi", "/K7MDENG/bPxRfi", "***"},
		{`SECRET=a"b<c\d`, `"a\"b<c\\d" "a\"b\u003cc\\d"`, `"***" "***"`},
		{"AUTHORIZATION=Bearer abc123xyz", "abc123xyz", "***"},
		{"SSH_KEY=first-line\r\nsecond-line", "second-line", "***"},
		{"DB=postgres://me:p%40ssw0rd@db/x", "p%40ssw0rd p@ssw0rd", "*** ***"},
		{"DB=postgres://me:postgres@db/x", "postgres://me:postgres@db", "postgres://***db"},
		{"PWD=somewhere", "somewhere", "somewhere"},
		{"GIT_AUTHOR_NAME=Someone", "Someone", "Someone"},
		{"GIT_CONFIG_KEY_0=maintenance.auto", "maintenance.auto", "maintenance.auto"},
		{"TOKENIZERS_PARALLELISM=sometimes", "sometimes", "sometimes"},
		{"MAX_TOKENS=128000", "128000", "128000"},
		{"TOKEN_FILE=token.txt", "token.txt", "token.txt"},
		{"SSH_KEY=/home/me/key", "/home/me/key", "/home/me/key"},
		{"TOKEN=short", "short", "short"},
		{"TOKEN=", "text", "text"},
	} {
		if got := New([]string{c.entry}, nil).Mask(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.entry, got, c.want)
		}
	}
}

func TestFiles(t *testing.T) {
	for _, c := range []struct{ name, content, masked, kept string }{
		{".env", "\ufeffexport A=value-one # why\r\nB='value two'\nC=\"value\\tthree\"\n# OLD_TOKEN=value-four\nNODE_ENV=development\nURL=http://localhost:3000\nPORT=12345678",
			"value-one|value two|value\tthree|value-four", "development|http://localhost:3000|12345678|NODE_ENV"},
		{".env", "# 漢 caf\xe9\nA=value-one\n", "value-one", "value"},
		{".env", strings.Join(strings.Split("A=value-one\n", ""), "\x00"), "value-one", "value"},
		{".env", "A=\"value-one\nvalue-two\"\nB=value-three", "value-one|value-two|value-three", "value"},
		{".npmrc", "//registry.example/:_authToken=npm_value", "npm_value", "registry.example"},
		{".netrc", "machine example.com login someone password value-1", "value-1", "example.com"},
		{"c.json", `{"settings": {"token": "value1", "list": ["value-two"], "short": "value3"}}`, "value1|value-two", "settings|value3"},
		{"c.yml", "settings:\n  password: value1\n  list: [value-two]", "value1|value-two", "settings"},
		{"k.pem", "-----BEGIN KEY-----\nQUJDREVGR0hJSktMTU5PUA\nQUJDREU=\n-----END KEY-----\n", "QUJDREVGR0hJSktMTU5PUA|QUJDREU=", "-----BEGIN KEY-----"},
		{"master.key", "abc-123.xyz\n", "abc-123.xyz", "abc"},
	} {
		m := New(nil, map[string][]byte{c.name: []byte(c.content)})
		for value := range strings.SplitSeq(c.masked, "|") {
			if got := m.Mask(value); got != mask {
				t.Errorf("%s: %q shows as %q", c.name, value, got)
			}
		}
		if got := m.Mask(c.kept); got != c.kept {
			t.Errorf("%s: %q shows as %q", c.name, c.kept, got)
		}
	}
}

// plainMask is masking by brute force.
func plainMask(text string, secrets []string) string {
	var out strings.Builder
	hiddenTo := 0
	for i := range len(text) {
		was := hiddenTo
		for _, secret := range secrets {
			if strings.HasPrefix(text[i:], secret) {
				hiddenTo = max(hiddenTo, i+len(secret))
			}
		}
		if i >= hiddenTo {
			out.WriteByte(text[i])
		} else if i >= was {
			out.WriteString(mask)
		}
	}
	return out.String()
}

// Two letters make secrets overlap, nest and begin one another.
func TestMaskingIgnoresWriteBoundaries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "aab"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 1000 {
		secrets := []string{word(6), word(7), word(6 + random.IntN(20))}
		text := word(40) + secrets[2] + word(random.IntN(40))
		m, want := index(secrets), plainMask(text, secrets)
		var streamed strings.Builder
		w := m.Writer(&streamed)
		for rest := text; rest != ""; {
			n, _ := w.Write([]byte(rest[:min(len(rest), random.IntN(12))]))
			rest = rest[n:]
		}
		if err := w.Close(); err != nil || streamed.String() != want || m.Mask(text) != want {
			t.Fatalf("%q in %s: streamed %s, whole %s, want %s", secrets, text, &streamed, m.Mask(text), want)
		}
	}
}

func TestWriterNeverHoldsBackALine(t *testing.T) {
	for _, m := range []*Masker{nil, New([]string{"TOKEN=abcdefgh"}, nil)} {
		var out strings.Builder
		if _, err := m.Writer(&out).Write([]byte("abcd\n")); err != nil || out.String() != "abcd\n" {
			t.Errorf("got %q and %v", &out, err)
		}
	}
}
