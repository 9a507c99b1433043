package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/ui/web"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) webCommand() *cobra.Command {
	var address, public string
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Follow, review and steer runs in a browser",
		Long: `Serve a page for this repository's runs, with each step's diff, checks and log,
and buttons to answer, approve, reject, retry and cancel. The first line of stdout
is its URL. That holds a token, which is new at each start.

A button on a stopped run resumes it in this process. Closing the tab never
interrupts a run. Stopping this command interrupts the runs that it has resumed,
and keeps their work.`,
		Example: "  ralph squad web\n  ralph squad web --listen 127.0.0.1:7421",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			publicURL, err := parseOrigin(public)
			if err != nil {
				return err
			}
			return a.web(cmd.Context(), address, publicURL)
		},
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "listen at `ADDR`; port 0 picks a free one")
	cmd.Flags().StringVar(&public, "url", "", "answer at `URL` too, for use behind a proxy")
	return cmd
}

// parseOrigin reads --url, as a browser would name it. It returns nil for none.
func parseOrigin(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	parsed, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err == nil && parsed.Hostname() != "" && parsed.RequestURI() == "/" {
		if port, known := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]; known {
			return &url.URL{Scheme: parsed.Scheme, Host: strings.TrimSuffix(parsed.Host, port)}, nil
		}
	}
	const advice = "give a scheme and a host with no path, such as https://ralph.example.com"
	return nil, fmt.Errorf("--url %q: %s", address, advice)
}

func (a *app) web(ctx context.Context, address string, publicURL *url.URL) error {
	ignoreBrokenPipe()
	sq, err := a.openToRead()
	if err != nil {
		return err
	}
	defer sq.Close()
	const advice = "give a free HOST:PORT, such as 127.0.0.1:0"
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("--listen: %w: %s", err, advice)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w: %s", err, advice)
	}
	defer listener.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var interrupted atomic.Bool
	pages := web.New(ctx, web.Options{
		Squad:     sq,
		Open:      a.open,
		Host:      host,
		PublicURL: publicURL,
		Masker:    masker(),
		OnEvent: func(e squad.Event) {
			e.Step = strings.TrimSpace(e.Run + " " + e.Step)
			a.printEvent(e)
		},
		OnStopped: func(run string, err error) error {
			wasInterrupted, err := a.concludeResumed(ctx, sq, run, err)
			if wasInterrupted {
				interrupted.Store(true)
			}
			if err != nil {
				a.warn(fmt.Sprintf("run %s: %v", run, err))
			}
			return err
		},
	})
	at := *listener.Addr().(*net.TCPAddr)
	reachable := !at.IP.IsLoopback()
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	a.printf("%s\n", pages.URL(at.String()))
	if publicURL != nil {
		a.printf("%s\n", pages.PublicURL())
	}
	if reachable {
		a.warn("other machines can connect, and plain HTTP shows them the token: prefer an SSH tunnel")
	}

	server := &http.Server{
		Handler:           pages,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve says what went wrong
	err = server.Serve(listener)
	stop()
	pages.Close()
	switch {
	case !errors.Is(err, http.ErrServerClosed):
		return exitWith(exitFailed, err)
	case interrupted.Load():
		return exitWith(exitInterrupted, nil)
	}
	return nil
}

// concludeResumed does what is left when a run that a button resumed has stopped.
func (a *app) concludeResumed(
	ctx context.Context, sq *squad.Squad, run string, runErr error,
) (interrupted bool, err error) {
	if runErr != nil && !errors.Is(runErr, context.Canceled) {
		return false, runErr
	}
	status, err := sq.Status(run)
	if err != nil {
		return false, err
	}
	if status.State == squad.RunInterrupted {
		a.printNews(fmt.Sprintf("run %s was interrupted: go on with `ralph squad resume %s`", run, run))
		return true, nil
	}
	return false, a.openPullRequestIfDue(ctx, sq, status)
}
