package regenerate

import (
	"strings"
	"testing"
)

func TestMergeManifest(t *testing.T) {
	const module = "module m\n\ngo 1.21\n"
	cases := []struct{ name, file, base, ours, theirs, want string }{
		{
			name:   "both add the first dependency",
			file:   "web/package.json",
			base:   "{\n\t\"name\": \"<é>\",\n\t\"files\": [\"a\", \"b\"]\n}\n",
			ours:   "{\n\t\"name\": \"<é>\",\n\t\"files\": [\"a\", \"b\"],\n\t\"deps\": {\n\t\t\"z\": \"1\"\n\t}\n}\n",
			theirs: "{\n\t\"name\": \"<é>\",\n\t\"files\": [\"a\", \"b\"],\n\t\"deps\": {\n\t\t\"a\": \">2\"\n\t}\n}\n",
			want: "{\n\t\"name\": \"<é>\",\n\t\"files\": [\"a\", \"b\"],\n" +
				"\t\"deps\": {\n\t\t\"a\": \">2\",\n\t\t\"z\": \"1\"\n\t}\n}\n",
		},
		{
			name:   "one removes a key and the other changes its neighbour",
			file:   "package.json",
			base:   "{\r\n  \"b\": 1,\r\n  \"a\": 1\r\n}",
			ours:   "{\r\n  \"b\": 1,\r\n  \"a\": 2\r\n}",
			theirs: "{\r\n  \"a\": 1\r\n}",
			want:   "{\r\n  \"a\": 2\r\n}",
		},
		{name: "both change a value", file: "package.json", base: `{"a":1}`, ours: `{"a":2}`, theirs: `{"a":3}`},
		{name: "both change a list", file: "package.json", base: `{"a":[]}`, ours: `{"a":[1]}`, theirs: `{"a":[2]}`},
		{name: "changed and removed", file: "package.json", base: `{"a":{}}`, ours: `{"a":{"b":1}}`, theirs: `{}`},
		{name: "no JSON", file: "package.json", base: `{}`, ours: `{"a":1} x`, theirs: `{"b":1}`},
		{name: "an unknown format", file: "Cargo.toml", base: `{}`, ours: `{"a":1}`, theirs: `{"b":1}`},
		{
			name:   "requirements and replacements",
			file:   "go.mod",
			base:   module + "\nrequire (\n\tx.io/both v1.0.0\n\tx.io/old v1.0.0\n)\n",
			ours:   module + "\nrequire (\n\tx.io/both v1.9.0\n\tx.io/old v1.0.0\n\tx.io/z v1.0.0\n)\n",
			theirs: "module m\n\ngo 1.22\n\nrequire (\n\tx.io/a v1.0.0 // indirect\n\tx.io/both v1.10.0\n)\n\nreplace x.io/a => ./a\n",
			want: "module m\n\ngo 1.22\n\nrequire (\n\tx.io/a v1.0.0 // indirect\n\tx.io/both v1.10.0\n\tx.io/z v1.0.0\n)\n\n" +
				"replace x.io/a => ./a\n",
		},
		{
			name:   "two replacements of one module",
			file:   "go.mod",
			base:   module,
			ours:   module + "replace x.io/a => ./a\n",
			theirs: module + "replace x.io/a => ./b\n",
		},
		{
			name:   "a statement that is not merged",
			file:   "go.mod",
			base:   module,
			ours:   module + "require x.io/a v1.0.0\n",
			theirs: module + "exclude x.io/b v1.0.0\n",
		},
	}
	for _, c := range cases {
		got, ok := mergeManifest(c.file, c.base, c.ours, c.theirs)
		if ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %t and\n%s\nwant\n%s", c.name, ok, got, strings.TrimSpace(c.want))
		}
	}
}
