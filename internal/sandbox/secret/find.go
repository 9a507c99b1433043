package secret

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	minNamed   = 6  // shortest value masked under a secret-looking name
	minUnnamed = 8  // shortest other value masked from a file
	minNumber  = 12 // shortest number masked under a secret-looking name
)

// New returns a Masker for the secrets in env, a list of KEY=value entries,
// and in files, the contents of copied files by name. It masks:
//
//   - a value of 6 bytes or more whose name looks secret (TOKEN, KEY, SECRET,
//     PASSWORD, CREDENTIAL and the like), unless the name says that it is
//     something about a secret (TOKEN_FILE, KEY_ID);
//   - the password in any URL;
//   - any other value of 8 bytes or more in a file: dotenv, ini, netrc, JSON,
//     YAML, PEM or a bare token. Binary files and those over 1 MB are not read.
//
// It leaves what would garble a log and hides nothing: common settings such as
// "true" and "development", plain words under a name such as REGION or LOG_LEVEL,
// numbers (under a secret name, those below 12 digits), paths and loopback URLs.
// A value of several lines is masked line by line, and each value also as it reads
// inside a JSON string.
func New(env []string, files map[string][]byte) *Masker {
	origins := map[string]string{}
	note := func(origin string, found set) {
		for value := range found {
			origins[value] = origin
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		found := set{}
		found.addFile(name, files[name])
		note("a value of "+name, found)
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		found := set{}
		found.addURLs(value)
		if looksSecret(name) {
			found.addValue(name, value)
			found.addDocument(value)
		}
		note("the value of $"+name, found)
	}
	m := index(slices.Collect(maps.Keys(origins)))
	m.origins = origins
	return m
}

var (
	wordBreak  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	secretName = regexp.MustCompile(`(?i)token($|[^i])|secret|passw(or)?d|passphrase|credential|authorization|` +
		`(api|access|private|master|signing)key|` +
		`(^|[^a-z])(keys?|pass|auth|pat|creds?|dsn|cookie|salt|jwt|bearer|webhook)($|[^a-z])|_pwd$`)
	aboutName = regexp.MustCompile(`(?i)[^a-z](file|path|dir|sock|socket|id|name|user|username|` +
		`type|mode|method|helper|store|provider|host|domain)$|^git_config_key_`)
	placeName = regexp.MustCompile(`(?i)(^|[^a-z])(file|path|dir|folder|home|root)$`)
	// A setting that is missing here is masked, and work that adds its value is held.
	settingName = regexp.MustCompile(`(?i)(^|[^a-z])(region|locale|lang|language|timezone|tz|env|environment|` +
		`level|format|mode|type|driver|adapter|backend|engine|version|model|theme|title|(app|project|site)_name)$`)
	plainWords = regexp.MustCompile(`^[A-Za-z0-9]{1,12}([-_./ ][A-Za-z0-9]{1,12})*$`)
	userInfo   = regexp.MustCompile(`://([^\s/:@"']*)(?::([^\s/"']+))?@`)
	number     = regexp.MustCompile(`^[-+]?[0-9][0-9.:_]*$`)
	loopback   = regexp.MustCompile(`^([a-z+]+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:[0-9]+)?(/[^?]*)?$`)
	// A base64 key can start with a slash, so an absolute path must go on in lower case.
	path      = regexp.MustCompile(`^(~/|\.\.?/|/(Users|Volumes|Library|[a-z]{3,})/)`)
	reference = regexp.MustCompile(`^\$(\{\w+\}|[A-Z_]+)$`)
)

var common = strings.Fields(`enabled disabled default development production staging testing
	undefined required optional verbose warning critical password secret example
	postgres postgresql database username localhost`)

func looksSecret(name string) bool {
	name = wordBreak.ReplaceAllString(name, "${1}_${2}")
	return secretName.MatchString(name) && !aboutName.MatchString(name)
}

func trivial(value string) bool {
	isPEMBoundary := strings.HasPrefix(value, "-----") && strings.HasSuffix(value, "-----")
	return slices.Contains(common, strings.ToLower(value)) || isPEMBoundary ||
		path.MatchString(value) || loopback.MatchString(value) || reference.MatchString(value)
}

type set map[string]bool

// addValue adds a value, or its lines, if the rules of [New] say to mask it under this name.
func (s set) addValue(name, value string) {
	named := looksSecret(name)
	isSetting := !named && settingName.MatchString(name) && plainWords.MatchString(value)
	if isSetting || placeName.MatchString(name) {
		return
	}
	lines := strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == '\r' })
	least := minUnnamed
	if named && len(lines) == 1 {
		least = minNamed
	}
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if len(line) < least || number.MatchString(line) && (!named || len(line) < minNumber) {
			continue
		}
		s.add(line)
		scheme, token, _ := strings.Cut(line, " ")
		if strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
			s.add(token)
		}
	}
}

func (s set) addURLs(text string) {
	if !strings.Contains(text, "://") {
		return
	}
	for _, match := range userInfo.FindAllStringSubmatch(text, -1) {
		user := match[1]
		password := match[2]
		if password == "" && len(user) >= 20 { // a token in the user's place
			password = user
		}
		if password == "" {
			continue
		}
		if len(password) < minNamed || trivial(password) {
			// Too plain to mask everywhere, so mask it where it is a password.
			s.add(user + ":" + password + "@")
		}
		s.add(password)
		if decoded, err := url.PathUnescape(password); err == nil {
			s.add(decoded)
		}
	}
}

func (s set) add(value string) {
	if len(value) < minNamed || trivial(value) || strings.ContainsAny(value, "\r\n") {
		return
	}
	s[value] = true
	for _, escapeHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		if encoder.Encode(value) == nil {
			s[quoted.String()[1:quoted.Len()-len("\"\n")]] = true
		}
	}
}
