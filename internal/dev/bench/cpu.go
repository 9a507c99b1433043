package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// cpu compares the processor time of the driver itself, without its children, at two sizes of plan.
// The steps change nothing, so that the repository has the same size in both.
func (b *bench) cpu() error {
	fmt.Println("1,000 and 10,000 instant steps that change nothing: the driver's own processor time")
	var seconds []float64
	for _, steps := range []int{1000, 10_000} {
		t, err := b.newTrial(b.builds()[0])
		if err != nil {
			return err
		}
		plan, err := t.plan("", steps, "- Step %d. `run: true` `accept-file: list`\n")
		if err != nil {
			return err
		}
		own, err := ownTime(t.command(t.path, "squad", "run", plan, "--jobs=8"))
		if err != nil {
			return err
		}
		series{own}.print(fmt.Sprint(steps, " steps"), "s")
		seconds = append(seconds, own)
	}
	verdict(seconds[1] <= 12*seconds[0], "%.1fx, target 12x", seconds[1]/seconds[0])
	return nil
}

// ownTime runs a command, and returns the seconds of processor time that its own process has used.
// Waiting for it would add its children's, so it is read while the process is a zombie.
func ownTime(cmd *exec.Cmd) (float64, error) {
	const ticksPerSecond = 100
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for ; ; time.Sleep(50 * time.Millisecond) {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
		if err != nil {
			return 0, errors.Join(err, cmd.Wait())
		}
		_, afterName, _ := strings.Cut(string(stat), ") ")
		fields := strings.Fields(afterName)
		if fields[0] != "Z" {
			continue
		}
		user, errOfUser := strconv.Atoi(fields[11])
		system, errOfSystem := strconv.Atoi(fields[12])
		return float64(user+system) / ticksPerSecond, errors.Join(errOfUser, errOfSystem, cmd.Wait())
	}
}
