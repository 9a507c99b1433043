package worktree

// Init makes the files in dir a new repository, with one commit on main. It
// has an identity of its own, so it works whatever the user's config holds.
func Init(dir, message string) error {
	r, err := newRepo()
	if err != nil {
		return err
	}
	if _, err := r.Version(); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", "ralph"}, {"config", "user.email", "ralph@localhost"},
		{"config", "commit.gpgSign", "false"}, {"config", "core.autocrlf", "false"}, {"config", "core.excludesFile", "/dev/null"},
		{"add", "--all"}, {"commit", "--quiet", "--message", message},
	} {
		if _, err := r.gitIn(dir, args...); err != nil {
			return err
		}
	}
	return nil
}
