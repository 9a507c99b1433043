package pullrequest

import (
	"context"
	"net/url"
	"strings"

	"github.com/ralph-squad/ralph/worktree"
)

// address names a repository on a forge. The zero value stands for one that is on none.
type address struct {
	// scheme is that of the URL it was read from.
	scheme string
	// host includes a port only if the scheme is http or https.
	host string
	// path is such as owner/name, or group/subgroup/name.
	path string
}

func (a address) isSet() bool { return a.host != "" }

func (a address) equals(b address) bool { return a.host == b.host && strings.EqualFold(a.path, b.path) }

// url returns the repository's web address. It holds no password.
func (a address) url() string {
	if a.scheme == "http" {
		return "http://" + a.host + "/" + a.path
	}
	return "https://" + a.host + "/" + a.path
}

// parseAddress reads a URL of git's. A local path gives the zero value.
func parseAddress(raw string) address {
	if !strings.Contains(raw, "://") {
		// It may be the short form for ssh, user@host:path.
		login, path, ok := strings.Cut(raw, ":")
		if !ok || strings.Contains(login, "/") {
			return address{}
		}
		raw = "ssh://" + login + "/" + path
	}
	u, err := url.Parse(raw)
	if err != nil {
		return address{}
	}
	a := address{scheme: u.Scheme, host: u.Host, path: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	if a.scheme != "http" && a.scheme != "https" {
		a.host = u.Hostname()
	}
	a.host = strings.ToLower(a.host)
	if a.scheme == "file" || a.host == "" || strings.HasPrefix(a.host, "-") || !strings.Contains(a.path, "/") {
		return address{}
	}
	return a
}

// hostOf returns the host in a setting that may be a host or a URL.
func hostOf(setting string) string {
	setting = strings.TrimPrefix(strings.TrimPrefix(setting, "https://"), "http://")
	host, _, _ := strings.Cut(strings.ToLower(setting), "/")
	return host
}

// webHosts maps the other names of the public forges to those that their tools know.
var webHosts = map[string]string{
	"ssh.github.com":    "github.com",
	"www.github.com":    "github.com",
	"altssh.gitlab.com": "gitlab.com",
	"www.gitlab.com":    "gitlab.com",
}

// addressOf returns the repository that a remote's URL names. If that names none,
// the remote's other URLs are tried.
func (c *Client) addressOf(ctx context.Context, remote worktree.Remote, preferred string) address {
	written := c.repo.ConfigValue("remote." + remote.Name + ".url")
	for _, raw := range []string{preferred, remote.FetchURL, written, remote.PushURL} {
		a := parseAddress(raw)
		if !a.isSet() {
			continue
		}
		if strings.Contains(a.scheme, "ssh") {
			a.host = c.resolveSSHAlias(ctx, a.host)
		}
		if web, ok := webHosts[a.host]; ok {
			a.host = web
		}
		return a
	}
	return address{}
}

// resolveSSHAlias returns the host that a name in the user's ssh config stands for.
// ssh only prints its settings here, and connects to nothing.
func (c *Client) resolveSSHAlias(ctx context.Context, name string) string {
	if name == "github.com" || name == "gitlab.com" {
		return name // a tunnel in the ssh config does not change the forge
	}
	settings, _ := c.runTool(ctx, nil, "ssh", "-G", name) // without ssh there is no alias
	for line := range strings.Lines(settings) {
		if host, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(host)
		}
	}
	return name
}
