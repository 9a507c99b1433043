//go:build fleet

package fleet

import (
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// Only a test that waits for a lease to end has the short one. It must still outlast
// the pauses of a healthy worker on a busy machine.
const (
	shortLease = "20s"
	longLease  = "5m"
)

// slowAgent notes each call. That of step a then waits until the test lets it go on.
const slowAgent = `echo "$MACHINE" >> "$SCRATCH/calls-$RALPH_STEP"
if [ "$RALPH_STEP" = a ]; then
	echo $$ > "$SCRATCH/pid.new"; mv "$SCRATCH/pid.new" "$SCRATCH/pid-$MACHINE"
	until [ -e "$SCRATCH/go-$MACHINE" ]; do sleep 0.2; done
fi
echo "$RALPH_STEP" > "$RALPH_STEP"; echo 'RALPH_USAGE: {"cost_usd": 1}'; echo Done.`

// disturbed is a run of two steps. With one attempt each, any that is used fails it.
type disturbed struct {
	*testkit.Repo
	fleet  *testkit.Fleet
	driver *testkit.Process
}

func newDisturbed(t *testing.T, server *testkit.Server, lease string) *disturbed {
	r := testkit.New(t)
	r.Agent("agent", slowAgent)
	return &disturbed{Repo: r, fleet: r.Fleet(server, "lease = "+strconv.Quote(lease))}
}

// begin returns once the worker named one is at work on step a.
func (d *disturbed) begin() {
	plan := d.Plan("1. One ´id: a´ ´accept: test -e a´\n2. Two ´id: b´ ´accept: test -e b´")
	d.driver = d.LaunchFamily(d.Command("run", plan, "--fleet", "--json", "--attempts=1"))
	d.AwaitNote("pid-one")
	awaitOutput(d.Repo, d.driver, "runs on one")
	testkit.Equal(d.T, "the step's worker", d.Ralph("status", "--json").JSON().Step("a").Worker, "one")
}

func (d *disturbed) letGo(machine string) { d.Write(d.Note("go-"+machine), "") }

func (d *disturbed) awaitAgentGone() {
	pid, err := strconv.Atoi(strings.TrimSpace(d.Read(d.Note("pid-one"))))
	if err != nil {
		d.T.Fatal(err)
	}
	d.Await("the agent to be stopped", func() bool { return syscall.Kill(pid, 0) != nil })
}

// wantUndisturbed checks that the run has left what an undisturbed one would, and
// that step a was given to these workers.
func (d *disturbed) wantUndisturbed(result testkit.Result, workers string) {
	t := d.T
	run := result.Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "the tree", d.Git("grep", "", "main"), "main:README.md:# Test\nmain:a:a\nmain:b:b")
	landed := strings.Fields(d.Git("log", "--format=%(trailers:key=Ralph-Step,valueonly)", "main"))
	testkit.Equal(t, "the landed steps", strings.Join(landed, " "), "b a")
	testkit.Equal(t, "the calls for a", strings.Join(strings.Fields(d.Read(d.Note("calls-a"))), " "), workers)
	testkit.Equal(t, "the calls for b", d.Count("calls-b"), 1)
	testkit.Equal(t, "the known cost", run.KnownCostUSD, 2.0)
}

func (d *disturbed) killDriver() {
	signal(d.T, d.driver, syscall.SIGKILL)
	d.driver.Wait()
}

// failOver starts a second worker, and waits for the run to end on it.
func (d *disturbed) failOver() {
	d.letGo("two")
	d.fleet.Worker("two")
	d.wantUndisturbed(d.driver.Wait().Want(0, "worker one has lost a job of step a"), "one two")
}

func awaitOutput(r *testkit.Repo, p *testkit.Process, phrase string) {
	r.T.Helper()
	r.Await(phrase, func() bool { return p.Ended() || strings.Contains(p.Output(), phrase) })
	testkit.Contains(r.T, "the output", p.Output(), phrase)
}

// awaitSlowly is Await for a question that takes a process.
func awaitSlowly(r *testkit.Repo, what string, happened func() bool) {
	r.T.Helper()
	ticks := time.Tick(300 * time.Millisecond)
	r.Await(what, func() bool {
		<-ticks
		return happened()
	})
}

func TestDisturbedRuns(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t).Start()
	for name, disturb := range map[string]func(*testing.T, *disturbed, testkit.Worker){
		"the driver is killed, and joins its job": func(_ *testing.T, d *disturbed, _ testkit.Worker) {
			d.killDriver()
			resumed := d.Start("resume", "--json")
			awaitOutput(d.Repo, resumed, "runs on one")
			d.letGo("one")
			d.wantUndisturbed(resumed.Wait(), "one")
		},
		"the driver is killed, and finds its job ended": func(_ *testing.T, d *disturbed, one testkit.Worker) {
			d.killDriver()
			d.letGo("one")
			awaitOutput(d.Repo, one.Process, "ended a job")
			d.wantUndisturbed(d.Ralph("resume", "--json"), "one")
		},
		"the driver is killed, and cancel stops its agent": func(_ *testing.T, d *disturbed, _ testkit.Worker) {
			d.killDriver()
			other := d.Plan(oneStep)
			d.Ralph("run", other).Want(2, "may still be at work on one")
			d.Ralph("cancel").Want(0)
			d.awaitAgentGone()
			d.Ralph("run", other).Want(0)
		},
		"a worker is killed": func(t *testing.T, d *disturbed, one testkit.Worker) {
			signal(t, one.Process, syscall.SIGKILL)
			d.awaitAgentGone()
			d.failOver()
		},
		"a worker is frozen": func(t *testing.T, d *disturbed, one testkit.Worker) {
			signal(t, one.Process, syscall.SIGSTOP)
			d.failOver()
			refs := d.Git("ls-remote", d.fleet.Remote)
			signal(t, one.Process, syscall.SIGCONT)
			d.awaitAgentGone()
			awaitOutput(d.Repo, one.Process, "dropped a job")
			testkit.Equal(t, "the remote's refs", d.Git("ls-remote", d.fleet.Remote), refs)
		},
		"a worker finishes its job on SIGTERM": func(t *testing.T, d *disturbed, one testkit.Worker) {
			signal(t, one.Process, syscall.SIGTERM)
			awaitOutput(d.Repo, one.Process, "taking no more jobs")
			d.letGo("one")
			one.Wait().Want(0)
			d.fleet.Worker("two")
			d.wantUndisturbed(d.driver.Wait(), "one")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lease := longLease
			if strings.HasPrefix(name, "a worker is") {
				lease = shortLease
			}
			d := newDisturbed(t, server, lease)
			one := d.fleet.Worker("one")
			d.begin()
			disturb(t, d, one)
		})
	}
}

func TestAKilledDriverPaysForAReviewOnce(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t).Start()
	const undecidedThenSlow = `echo >> "$SCRATCH/reviews"; echo 'RALPH_USAGE: {"cost_usd": 1}'
		[ "$(wc -l < "$SCRATCH/reviews")" -gt 1 ] || { echo "I cannot say."; exit; }
		touch "$SCRATCH/begun"; until [ -e "$SCRATCH/go" ]; do sleep 0.2; done; echo "RALPH_REVIEW: APPROVE"`
	for _, review := range []string{"has ended", "is under way"} {
		t.Run("the review "+review, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Agent("critic", undecidedThenSlow)
			r.Config(`review = "critic"`)
			one := r.Fleet(server).Worker("one")
			driver := r.LaunchFamily(r.Command("run", r.Plan(oneStep), "--fleet", "--attempts=1"))
			r.AwaitNote("begun")
			awaitSlowly(r, "the cost so far", func() bool { return r.Ralph("status", "--json").JSON().KnownCostUSD == 2 })
			signal(t, driver, syscall.SIGKILL)
			driver.Wait()
			if review == "has ended" {
				r.Write(r.Note("go"), "")
				r.Await("the review's end", func() bool {
					return strings.Count(one.Output(), "began a job") == strings.Count(one.Output(), "ended a job")
				})
			}
			resumed := r.Start("resume", "--json")
			awaitSlowly(r, "the review to be joined", func() bool {
				return strings.Count(r.Ralph("logs", "a").Stdout, "critic reviews the work") > 2
			})
			r.Write(r.Note("go"), "")
			run := resumed.Wait().Want(0).JSON().Outcomes("landed")
			testkit.Equal(t, "the reviewer's calls", r.Count("reviews"), 2)
			testkit.Equal(t, "the cost", run.KnownCostUSD, 2.0)
		})
	}
}

func TestTheServerRestarts(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t)
	server.OnDisk = true
	d := newDisturbed(t, server.Start(), longLease)
	one := d.fleet.Worker("one")
	d.begin()
	server.Kill()
	d.letGo("one")
	awaitOutput(d.Repo, one.Process, "ended a job")
	awaitOutput(d.Repo, d.driver, "waiting: the Temporal server at "+server.Address)
	server.Start()
	d.wantUndisturbed(d.driver.Wait(), "one")
}

func TestTheServerForgetsAFinishedJob(t *testing.T) {
	t.Parallel()
	d := newDisturbed(t, testkit.NewServer(t).Start(), longLease)
	one := d.fleet.Worker("one")
	d.begin()
	d.killDriver()
	d.letGo("one")
	awaitOutput(d.Repo, one.Process, "ended a job")

	empty := "TEMPORAL_ADDRESS=" + testkit.NewServer(t).Start().Address
	machine := d.fleet.Machine("two")
	machine.Env = append(machine.Env, empty)
	d.Env = append(d.Env, empty)
	d.letGo("two")
	d.fleet.Serve(d.fleet.WorkerCommand(machine, "two"))
	d.wantUndisturbed(d.Ralph("resume", "--json"), "one")
}

// TestAPartition needs the two network namespaces that scripts/fleet makes. It
// runs in the first, and the link named near joins that to the second.
func TestAPartition(t *testing.T) {
	far := os.Getenv("RALPH_FAR_NAMESPACE")
	if far == "" {
		t.Skip("this needs the network namespaces that scripts/fleet makes as root")
	}
	t.Parallel()
	server := testkit.NewServer(t).Start()
	d := newDisturbed(t, server, shortLease)
	machine := d.fleet.Machine("one")
	listener, err := net.Listen("tcp", net.JoinHostPort(os.Getenv("RALPH_NEAR_ADDRESS"), "0"))
	if err != nil {
		t.Fatal(err)
	}
	machine.Env = append(machine.Env, "TEMPORAL_ADDRESS="+forward(t, listener, server.Address))
	worker := d.fleet.WorkerCommand(machine, "one")
	cmd := exec.Command("ip", slices.Concat([]string{"netns", "exec", far}, worker.Args)...)
	cmd.Env = worker.Env
	one := d.fleet.Serve(cmd)
	d.begin()

	d.Sh("ip link set near down")
	d.awaitAgentGone()
	awaitOutput(d.Repo, one.Process, "dropped a job")
	d.failOver()
}

// forward passes a listener's connections to a server on loopback.
func forward(t *testing.T, listener net.Listener, server string) (address string) {
	t.Cleanup(func() { listener.Close() })
	pipe := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // either end may hang up
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			go pipe(upstream, client)
			go pipe(client, upstream)
		}
	}()
	return listener.Addr().String()
}
