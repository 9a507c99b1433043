package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/server"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) serveCommand() *cobra.Command {
	opts := server.Options{Version: buildVersion()}
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Take tasks for this repository over A2A",
		Long: `Serve this repository as an A2A agent. A caller sends a plan or a single task,
and gets each step's evidence and the resulting commit.

Callers need the bearer token in RALPH_A2A_TOKEN. If that is unset, a token is
generated and printed. Tasks that are running when the server stops are resumed
when it starts again.`,
		Example: `  ralph squad serve --gate 'make test'
  ralph squad serve --listen 127.0.0.1:8080 --allow-commands --push-host ci.example.com`,
		Args: arguments(0, 0),
	}
	f := cmd.Flags()
	f.StringVar(&address, "listen", "127.0.0.1:7420", "listen at `ADDR`; port 0 picks a free one")
	f.StringVar(&opts.URL, "url", "", "tell callers that the server is at `URL`, for use behind a proxy")
	f.BoolVar(&opts.AllowCommands, "allow-commands", false, "allow run: and accept: commands in callers' plans")
	f.StringSliceVar(&opts.PushHosts, "push-host", nil, "allow push notifications to `HOST[:PORT]` (repeats)")
	f.IntVar(&opts.Tasks, "tasks", 4, "run `N` tasks at once")
	f.IntVar(&opts.Queue, "queue", 32, "let `N` more tasks wait, and refuse the rest")
	settings := addSettingsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if opts.Tasks < 1 || opts.Queue < 0 {
			return usageError(cmd, errors.New("--tasks must be 1 or more, and --queue 0 or more"))
		}
		for _, host := range opts.PushHosts {
			if strings.Contains(host, "/") {
				err := fmt.Errorf("--push-host takes a host such as ci.example.com:8443, not %q", host)
				return usageError(cmd, err)
			}
		}
		cfg, err := settings.load()
		if err != nil {
			return err
		}
		opts.Config = cfg
		return a.serve(cmd.Context(), address, opts)
	}
	return cmd
}

func (a *app) serve(ctx context.Context, address string, opts server.Options) error {
	ignoreBrokenPipe()
	if err := opts.OpenRepository(""); err != nil {
		return err
	}
	defer opts.DB.Close()
	printWithRun := func(e squad.Event) {
		e.Step = strings.TrimSpace(e.Run + " " + e.Step)
		a.printEvent(e)
	}
	sq, err := a.open(squad.Options{OnEvent: printWithRun})
	if err != nil {
		return err
	}
	defer sq.Close()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w: give a free HOST:PORT, such as 127.0.0.1:0", err)
	}
	defer listener.Close()
	opts.Engine = sq
	opts.Token = strings.TrimSpace(os.Getenv("RALPH_A2A_TOKEN"))
	opts.Log = a.printNews
	generatedToken := opts.Token == ""
	if generatedToken {
		opts.Token = rand.Text()
	}
	agent, err := server.Start(opts)
	if err != nil {
		return err
	}
	if generatedToken {
		a.printf("Callers need this token: RALPH_A2A_TOKEN=%s\n", opts.Token)
	}
	if at, ok := listener.Addr().(*net.TCPAddr); ok && !at.IP.IsLoopback() {
		a.warn("other machines can connect, and plain HTTP shows them the token: put a TLS proxy in front")
	}
	a.printf("Serving %s at http://%s\n", opts.Config.Into, listener.Addr())
	web := &http.Server{Handler: agent.Handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	interrupted := agent.Close()
	// Close has ended the streams. Give their last messages a moment to go out.
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = web.Shutdown(grace) // a caller that does not read is cut off
	if err != nil {
		return exitWith(exitFailed, err)
	}
	if interrupted > 0 {
		tasks := text.Count(interrupted, "task")
		return exitWith(exitInterrupted, fmt.Errorf("interrupted: `ralph squad serve` goes on with %s", tasks))
	}
	return nil
}
